// A run keeps its images as files. A text names one by its file, and whichever prompt has that text takes the image along.
import { readFileSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { listFolder } from '../util/files.ts';
import { makeFolders, runPaths } from './paths.ts';

export interface Image {
  /** Made from its content, with its format as the extension. */
  file: string;
  base64: string;
}

export const mimeTypeOf = ({ file }: Image): string => `image/${extname(file).slice(1)}`;

export function storeImages(run: string, images: Image[] = []): void {
  const folder = runPaths(run).images;
  if (images.length > 0) makeFolders(folder);
  for (const { file, base64 } of images) writeFileSync(join(folder, file), base64, 'base64');
}

export function imagesNamedIn(run: string, text: string): Image[] {
  const folder = runPaths(run).images;
  return listFolder(folder)
    .filter((file) => text.includes(file))
    .sort((a, b) => text.indexOf(a) - text.indexOf(b))
    .map((file) => ({ file, base64: readFileSync(join(folder, file), 'base64') }));
}
