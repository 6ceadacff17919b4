// The fields of annotation/_fields.html, with which a sample is edited or refined.

import { ImagePicker } from "./picker.js";

export class RevisionFields {
  constructor(form) {
    this.fields = form.elements;
    this.picker = new ImagePicker(form.querySelector(".picker"));
  }

  /** Start from a sample, with the `changes` of an earlier try. */
  fill(sample, changes = {}) {
    const { fields } = this;
    this.sample = sample;
    for (const name of ["prompt", "answer", "explanation"]) {
      fields[name].value = String(changes[name] ?? sample[name]);
    }
    fields.checklist.value = (changes.checklist ?? sample.checklist).join("\n");
    // With no answer yet, neither button matches, and one may still be checked from another sample.
    if ((changes.answer ?? sample.answer) === null) {
      for (const button of fields.answer) button.checked = false;
    }
    fields.regions.checked = !changes.regions;
    fields.regions.parentElement.hidden = !sample.regions.length;
    if (changes.imageUrls) this.picker.set(changes.images, changes.imageUrls);
    else this.picker.set(sample.image_ids, sample.images);
  }

  /** The fields as they stand, which `fill` can bring back. */
  get draft() {
    const { fields, picker } = this;
    return {
      prompt: fields.prompt.value,
      answer: fields.answer.value || null,
      explanation: fields.explanation.value,
      checklist: fields.checklist.value.split("\n"),
      regions: fields.regions.checked ? null : [],
      images: picker.uploaded.map((image) => image.id),
      imageUrls: picker.uploaded.map((image) => image.url),
    };
  }

  /** Only the fields that differ from the sample. */
  async changes() {
    const { fields, sample } = this;
    const changes = {};
    for (const name of ["prompt", "explanation"]) {
      // A text area turns every line ending into \n.
      const before = sample[name].replace(/\r\n?/g, "\n");
      if (fields[name].value.trim() !== before) changes[name] = fields[name].value;
    }
    if (fields.checklist.value.trim() !== sample.checklist.join("\n")) {
      changes.checklist = fields.checklist.value.split("\n");
    }
    const answer = fields.answer.value;
    if (answer && answer !== String(sample.answer)) changes.answer = answer === "true";
    if (sample.regions.length && !fields.regions.checked) changes.regions = [];
    const images = await this.picker.ids();
    if (String(images) !== String(sample.image_ids)) changes.images = images;
    return changes;
  }
}
