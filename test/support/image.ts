import { crc32, deflateSync } from 'node:zlib';

/** A PNG of 32 × 32 pixels in one shade of grey. */
export function greyImage(shade: number): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const rows = Buffer.from(Array.from({ length: 33 * 32 }, (_, index) => (index % 33 === 0 ? 0 : shade)));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([word(32), word(32), Buffer.of(8, 0, 0, 0, 0)])),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.of()),
  ]);
}
