// Not a module, so that it runs before the first paint and the page never flashes the other theme.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
