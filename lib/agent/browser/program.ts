import type { Environment } from '../../util/environment.ts';
import { findProgram } from '../../util/find-program.ts';

const names = [
  ...['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'],
  // On macOS neither puts itself on PATH.
  ...['Chromium', 'Google Chrome'].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
];

export function findChromium(env: Environment): string | undefined {
  return names.map((name) => findProgram(name, env)).find(Boolean);
}
