// Ranked cities on a Mercator map. Lengths are in degrees of longitude until they are drawn.

import { $, element, get, script } from "./common.js";

const MILES_PER_DEGREE = 69.09;
const RADIANS = Math.PI / 180;
const WORLD = { x: 5, y: -28, width: 330, height: 130 };
const USA = "840";
const ANTARCTICA = "010";

const south = (lat) =>
  -Math.asinh(Math.tan(Math.min(Math.max(lat, -85), 85) * RADIANS)) / RADIANS;

/** A path for rings or lines. One that crosses the date line goes on past it. */
function outline(lines, west = false) {
  return lines
    .map((line) => {
      let last = west ? -100 : line[0][0];
      const points = line.map(([lon, lat]) => {
        last = lon + 360 * Math.round((last - lon) / 360);
        return `${last.toFixed(3)} ${south(lat).toFixed(3)}`;
      });
      return `M${points.join("L")}`;
    })
    .join("");
}

const rings = ({ geometry }) =>
  geometry.type === "Polygon" ? geometry.coordinates : geometry.coordinates.flat();

async function land() {
  const json = async (name) => (await get(`static/vendor/${name}.json`)).json();
  const [world, us] = await Promise.all([
    json("countries-50m"),
    json("states-10m"),
    script("static/vendor/topojson-client.min.js"),
  ]);
  const features = (atlas, name) => topojson.feature(atlas, atlas.objects[name]).features;
  const countries = features(world, "countries").filter((c) => ![USA, ANTARCTICA].includes(c.id));
  return [
    ...countries.map((country) => outline(rings(country))),
    ...features(us, "states").map((state) => outline(rings(state), true)),
  ].map((d) => element("path@svg", { d }));
}

export class CityMap {
  #svg = $("map");
  #land = element("g@svg", { class: "land" });
  #pins = element("g@svg");
  #cities = [];
  #chosen = 0;
  #zoom = 1;
  #choose;

  /** `choose` is called with the rank, from 0, of a city that is clicked. */
  constructor(choose) {
    this.#choose = choose;
    this.#svg.append(this.#land, this.#pins);
    this.loaded = land().then((paths) => this.#land.append(...paths));
    new ResizeObserver(() => this.#draw()).observe(this.#svg);
    $("zoom-in").onclick = () => this.#zoomBy(2);
    $("zoom-out").onclick = () => this.#zoomBy(1 / 2);
  }

  show(cities, chosen = 0) {
    if (cities !== this.#cities) this.#zoom = 1;
    [this.#cities, this.#chosen] = [cities, chosen];
    this.#svg.ariaLabel = `Map of ${cities.map((city) => city.name).join("; ") || "the world"}`;
    this.#draw();
  }

  #zoomBy(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1 / 16), 32);
    this.#draw();
  }

  /** The likely cities with room around them, or when zoomed in, the chosen one in the middle. */
  #frame() {
    if (!this.#cities.length) return WORLD;
    const span = (values) => [Math.min(...values), Math.max(...values)];
    const likely = this.#cities.filter((c, rank) => rank === this.#chosen || (c.confidence ?? 1) >= 0.01);
    const [left, right] = span(likely.map((city) => city.lon));
    const [top, bottom] = span(likely.map((city) => south(city.lat)));
    const city = this.#cities[this.#chosen];
    return {
      x: this.#zoom > 1 ? city.lon : (left + right) / 2,
      y: this.#zoom > 1 ? south(city.lat) : (top + bottom) / 2,
      width: 1.3 * (right - left) + 6,
      height: 1.3 * (bottom - top) + 5.5,
    };
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#svg;
    if (!width) return;
    const frame = this.#frame();
    const scale = this.#zoom * Math.min(width / frame.width, height / frame.height);
    const [dx, dy] = [width / 2 - frame.x * scale, height / 2 - frame.y * scale];
    this.#land.setAttribute("transform", `translate(${dx} ${dy}) scale(${scale})`);

    const spots = this.#cities.map((city) => [dx + city.lon * scale, dy + south(city.lat) * scale]);
    const pins = this.#cities.map((city, rank) => this.#pin(city, rank, spots[rank]));
    const city = this.#cities[this.#chosen];
    if (!city) return this.#pins.replaceChildren();
    const [x, y] = spots[this.#chosen];
    const r = (scale * 100) / MILES_PER_DEGREE / Math.cos(city.lat * RADIANS);
    const anchor = x < 110 ? "start" : x > width - 110 ? "end" : "middle";
    this.#pins.replaceChildren(
      element("circle@svg", { class: "reach", cx: x, cy: y, r }),
      ...pins.toReversed(),
      pins[this.#chosen],
      element("text@svg", { class: "name", x, y: y - 20, "text-anchor": anchor }, city.name),
    );
  }

  #pin(city, rank, [x, y]) {
    return element(
      "g@svg",
      {
        class: rank === this.#chosen ? "pin chosen" : "pin",
        transform: `translate(${x} ${y})`,
        click: () => this.#choose(rank),
      },
      element("title@svg", {}, city.name),
      element("circle@svg", { r: rank === this.#chosen ? 13 : 10 }),
      element("text@svg", {}, rank + 1),
    );
  }
}
