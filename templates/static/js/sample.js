import { given } from "./dom.js";
import { Viewer } from "./viewer.js";

const { images, regions } = given("content");
new Viewer(document.querySelector(".viewer")).show(images, { regions });
