// Runs a bundle with the code cache that the build made for it. Parsing would be a third of a short command's time.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const bundleOf = (name) => join(__dirname, '../dist/bundle', name);

/** Another Node has no cache, and parses the bundle. */
const cacheOf = (name) => `${bundleOf(name)}.${process.version}-${process.platform}-${process.arch}.cache`;

function compile(name) {
  const [filename, cache] = [bundleOf(name), cacheOf(name)];
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  return new Script(`(function(require,__dirname){${readFileSync(filename, 'latin1')}\n})`, { filename, cachedData });
}

exports.writeCache = (name) => writeFileSync(cacheOf(name), compile(name).createCachedData());
exports.run = (name) => compile(name).runInThisContext()(createRequire(bundleOf(name)), dirname(bundleOf(name)));

// As a program, it starts one of the long-lived processes.
if (require.main === module) exports.run(process.argv.splice(2, 1)[0]);
