import { sendWithFiles } from "./upload.js";

sendWithFiles((body) => {
  if (body.has("file")) return;
  body.delete("credit");
  body.delete("regions");
});
