// Runs a bundle with the code cache that the build made for it. Parsing would be a third of a short command's time.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const bundleOf = (name) => join(__dirname, `../dist/bundle/${name}.cjs`);

/** Another Node has no cache, and parses the bundle. */
exports.cacheOf = (name) => `${bundleOf(name)}.${process.version}-${process.platform}-${process.arch}.cache`;

exports.compile = (name) => {
  const [filename, cache] = [bundleOf(name), exports.cacheOf(name)];
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  return new Script(`(function(require,__dirname){${readFileSync(filename, 'utf8')}\n})`, { filename, cachedData });
};

exports.run = (name) =>
  exports.compile(name).runInThisContext()(createRequire(bundleOf(name)), dirname(bundleOf(name)));
