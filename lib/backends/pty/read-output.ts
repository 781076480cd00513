import { readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import type { IPty } from 'node-pty';

/** What node-pty has on Unix, beyond its declared type. */
interface UnixPty extends IPty {
  fd: number;
  setEncoding(encoding: BufferEncoding): void;
  on(event: 'end', listener: () => void): void;
}

/** Node takes a hang-up for the end of the output while the kernel still holds some, so the rest is read by hand. */
export function readOutput(pty: IPty, onText: (text: string) => void): void {
  const unix = pty as UnixPty;
  const decoder = new StringDecoder();
  unix.setEncoding('latin1');
  unix.onData((bytes) => onText(decoder.write(Buffer.from(bytes, 'latin1'))));
  unix.on('end', () => {
    const buffer = Buffer.alloc(1 << 16);
    try {
      for (let size = readSync(unix.fd, buffer); size > 0; size = readSync(unix.fd, buffer)) {
        onText(decoder.write(buffer.subarray(0, size)));
      }
    } catch {
      // EIO is how a pty says that it is empty.
    }
  });
}
