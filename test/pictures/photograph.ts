// Turns a captured screen, or an SVG, into a PNG.
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import xterm from '@xterm/headless';
import { escapeXml } from '../../lib/tui/widgets/hive-svg.ts';

const [cellWidth, cellHeight, margin] = [9, 18, 16];
const [ink, paper] = ['#d7dae0', '#16181d'];
const palette = { 0: paper, 1: '#f47067', 2: '#7ec97e', 3: '#e9c062', 6: '#5fc4d4', 244: '#868c98' };

export function photographPage(box, html, width, height, file) {
  const page = box.write(
    join(box.root, 'picture.html'),
    `<meta charset="utf-8"><body style="margin:0;overflow:hidden">${html}`,
  );
  const quiet = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);
  const flags = [...quiet, '--headless', '--no-first-run', '--hide-scrollbars', `--user-data-dir=${box.root}/chromium`];
  const shot = [`--window-size=${width},${height}`, `--screenshot=${resolve(file)}`, `file://${page}`];
  execFileSync('chromium', [...flags, ...(process.getuid() === 0 ? ['--no-sandbox'] : []), ...shot], {
    stdio: 'ignore',
  });
}

export async function photographPane(box, tmux, pane, file) {
  const [cols, rows] = tmux.format('#{pane_width} #{pane_height}', pane).split(' ').map(Number);
  const terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true, convertEol: true });
  await new Promise<void>((done) => terminal.write(tmux.screen(pane, '-e', '-N'), done));
  const cells = [];
  for (let y = 0; y < rows; y++)
    for (let x = 0; x < cols; x++) {
      const cell = terminal.buffer.active.getLine(y).getCell(x);
      const colours = [palette[cell.getFgColor()] ?? ink, palette[cell.getBgColor()] ?? paper];
      const [colour, background] = cell.isInverse() ? colours.reverse() : colours;
      const place = `left:${margin + x * cellWidth}px;top:${margin + y * cellHeight}px;width:${cell.getWidth() * cellWidth}px`;
      const look = `color:${colour};background:${background};font-weight:${cell.isBold() ? 700 : 400};opacity:${cell.isDim() ? 0.6 : 1}`;
      cells.push(
        `<div style="position:absolute;height:${cellHeight}px;${place};${look}">${escapeXml(cell.getChars())}</div>`,
      );
    }
  const style = `<style>body{background:${paper};font:15px/${cellHeight}px "DejaVu Sans Mono",monospace}</style>`;
  photographPage(box, style + cells.join(''), cols * cellWidth + 2 * margin, rows * cellHeight + 2 * margin, file);
}
