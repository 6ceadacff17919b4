// Masks: a canvas of the image's size to draw on, and COCO's run lengths to store.

export const INK = "#4d7cff";
const INK_PIXEL = 0xffff7c4d; // the same, opaque, as a little-endian word

export function blank({ width, height }) {
  return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
}

export function decode({ size: [height, width], counts }) {
  const pen = blank({ width, height });
  const data = pen.createImageData(width, height);
  const pixels = new Uint32Array(data.data.buffer);
  counts.reduce((start, count, run) => {
    if (run % 2) for (let at = start; at < start + count; at++) pixels[(at % height) * width + Math.floor(at / height)] = INK_PIXEL;
    return start + count;
  }, 0);
  pen.putImageData(data, 0, 0);
  return pen;
}

/** Null if nothing is selected. */
export function encode(pen) {
  const { width, height } = pen.canvas;
  const { data } = pen.getImageData(0, 0, width, height);
  const counts = [0];
  for (let x = 0; x < width; x++) {
    for (let y = 0; y < height; y++) {
      if (data[(y * width + x) * 4 + 3] > 127 === (counts.length % 2 === 1)) counts.push(0);
      counts[counts.length - 1]++;
    }
  }
  return counts.length > 1 ? { size: [height, width], counts } : null;
}
