// The squarified treemap of Bruls, Huizing and van Wijk (2000).

const sum = (values) => values.reduce((total, value) => total + value, 0);

// Labels read across, so the best tile is wider than it is tall.
const BEST_SHAPE = 1.4;

/** Tiles a rectangle in proportion to `sizes`, largest first. Each tile is in shares of it. */
export function treemap(sizes, aspectRatio) {
  const width = aspectRatio / BEST_SHAPE;
  const total = sum(sizes);
  const areas = sizes.map((size) => (size * width) / total);
  const free = { x: 0, y: 0, w: width, h: 1 };
  const tiles = [];
  while (areas.length) {
    const side = Math.min(free.w, free.h);
    const row = [areas.shift()];
    while (areas.length && worst([...row, areas[0]], side) <= worst(row, side)) {
      row.push(areas.shift());
    }
    tiles.push(...cutRow(row, free));
  }
  return tiles.map(({ x, y, w, h }) => ({ x: x / width, y, w: w / width, h }));
}

/** The aspect ratio of the least square tile, if `row` lies along a side of this length. */
function worst(row, side) {
  const depthSquared = (sum(row) / side) ** 2;
  return Math.max(Math.max(...row) / depthSquared, depthSquared / Math.min(...row));
}

/** Cuts the row's tiles off `free`, along its shorter side. */
function cutRow(row, free) {
  const [along, length, across, depth] = free.w > free.h ? "yhxw" : "xwyh";
  const thickness = sum(row) / free[length];
  let position = free[along];
  const tiles = row.map((area) => {
    const tile = { ...free, [along]: position, [length]: area / thickness, [depth]: thickness };
    position += tile[length];
    return tile;
  });
  free[across] += thickness;
  free[depth] -= thickness;
  return tiles;
}
