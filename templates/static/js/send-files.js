import { sendWithFiles } from "./upload.js";

sendWithFiles(() => {});
