import { sendWithFiles } from "./upload.js";

sendWithFiles((body) => {
  if (!body.has("file") && !body.get("hub")) throw new Error("Choose the files first.");
});
