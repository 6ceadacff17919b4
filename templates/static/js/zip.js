// Packs files into a zip without compressing or copying them. A form would lose their folders.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});
const UTF8_NAMES = 0x800;
const FIRST_DAY = 0x21;

async function crc32(file) {
  let crc = -1;
  const reader = file.stream().getReader();
  for (let piece; (piece = (await reader.read()).value); ) {
    for (let n = 0; n < piece.length; n++) crc = CRC_TABLE[(crc ^ piece[n]) & 255] ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

const short = (n) => [n & 255, (n >>> 8) & 255];
const long = (n) => [...short(n), ...short(n >>> 16)];

/** `files` maps each path to its File. `onProgress` gets the share that is done. */
export async function zip(files, onProgress) {
  const size = [...files].reduce((sum, [path, file]) => sum + file.size + 76 + 6 * path.length, 0);
  if (files.size >= 0xffff || size >= 0xffffffff) {
    throw new Error("That is over 65,000 files or 4 GB. Make a zip of them and upload that.");
  }
  const parts = [];
  const directory = [];
  let offset = 0;
  for (const [path, file] of files) {
    const name = new TextEncoder().encode(path);
    const crc = await crc32(file).catch(() => {
      throw new Error(`${path} has changed or moved since it was chosen. Choose it again.`);
    });
    const shared = [...[20, UTF8_NAMES, 0, 0, FIRST_DAY].flatMap(short), ...[crc, file.size, file.size].flatMap(long), ...short(name.length), 0, 0];
    const header = Uint8Array.from([...long(0x04034b50), ...shared, ...name]);
    directory.push(Uint8Array.from([...long(0x02014b50), ...short(20), ...shared, ...Array(10).fill(0), ...long(offset), ...name]));
    parts.push(header, file);
    offset += header.length + file.size;
    onProgress(offset / size);
  }
  const length = directory.reduce((sum, entry) => sum + entry.length, 0);
  const end = [...long(0x06054b50), ...[0, 0, files.size, files.size].flatMap(short), ...long(length), ...long(offset), 0, 0];
  return new Blob([...parts, ...directory, Uint8Array.from(end)]);
}
