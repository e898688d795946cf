// The 3D view. Places are [right, up, towards the viewer] in millimetres, or null where lost.

const HOME = { yaw: -0.35, pitch: 0.2 };
const TRAIL_COLOURS = ["#4db5ff", "#ffaa3c", "#c792ff", "#35d07f"];
// The least radius in view, and the seconds in which the view closes in on what it shows.
const LEAST_RADIUS = 200;
const SETTLING = 4;

// Of the box around each of the band's ellipsoids.
function corners({ centres, axes }) {
  return centres.flatMap((centre, n) => {
    const reach = (axis) => Math.hypot(...axes.slice(3 * n, 3 * n + 3).map((half) => half?.[axis]));
    return [-1, 1].map((sign) => centre?.map((value, axis) => value + sign * (reach(axis) || 0)));
  });
}

export class Scene {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.angles = { ...HOME };
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.ondblclick = () => (this.angles = { ...HOME });
    canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons) return;
      this.angles.yaw += movementX / 150;
      this.angles.pitch = Math.max(-1.5, Math.min(1.5, this.angles.pitch + movementY / 150));
    };
  }

  draw({ points, bones, trails }, band) {
    const { canvas, pen } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.lineCap = "round";
    const places = [points, ...trails, band ? [...band.trial, ...corners(band)] : []];
    if (!this.frame(places.flat().filter(Boolean))) return;
    this.floor();
    if (band) this.band(band);
    trails.forEach((trail, n) => {
      for (let age = trail.length - 1; age > 0; age--) {
        const fresh = 1 - age / trail.length;
        pen.globalAlpha = band ? fresh ** 3 : Math.min(1, 2 * fresh);
        this.line(trail[age], trail[age - 1], TRAIL_COLOURS[n], 2 + 7 * fresh);
      }
    });
    pen.globalAlpha = 1;
    for (const [from, to] of bones) this.line(points[from], points[to], "#9aa7b8", 3);
    for (const point of points) this.line(point, point, "#eef2f7", points.length > 4 ? 6 : 18);
  }

  // The box in view grows at once and shrinks slowly, so that the motion moves and not the view.
  frame(places) {
    const now = performance.now() / 1000;
    if (places.length) {
      const share = Math.min(1, (now - this.framed) / SETTLING);
      const side = (sign, old) =>
        [0, 1, 2].map((axis) => {
          const most = Math.max(...places.map((place) => sign * place[axis]));
          const before = old ? sign * old[axis] : most;
          return sign * (most > before || !old ? most : before + share * (most - before));
        });
      [this.low, this.high] = [side(-1, this.low), side(1, this.high)];
    }
    this.framed = now;
    if (!this.low) return false;
    this.centre = this.low.map((low, axis) => (low + this.high[axis]) / 2);
    const reach = Math.hypot(...this.high.map((high, axis) => high - this.centre[axis]));
    this.radius = Math.max(LEAST_RADIUS, reach);
    this.zoom = (0.48 * Math.min(this.canvas.width, this.canvas.height)) / this.radius;
    return true;
  }

  turned([x, y, z]) {
    const { yaw, pitch } = this.angles;
    const near = z * Math.cos(yaw) - x * Math.sin(yaw);
    const up = y * Math.cos(pitch) - near * Math.sin(pitch);
    return [this.zoom * (x * Math.cos(yaw) + z * Math.sin(yaw)), -this.zoom * up];
  }

  pixel(place) {
    const [x, y] = this.turned(place.map((value, axis) => value - this.centre[axis]));
    return [x + this.canvas.width / 2, y + this.canvas.height / 2];
  }

  line(from, to, colour, width) {
    if (!from || !to) return;
    const { pen } = this;
    const [x, y] = this.pixel(to);
    pen.strokeStyle = colour;
    pen.lineWidth = width * Math.max(devicePixelRatio, this.canvas.height / 500);
    pen.beginPath();
    pen.moveTo(...this.pixel(from));
    // A line of no length would not be drawn.
    pen.lineTo(x + 0.01, y);
    pen.stroke();
  }

  floor() {
    const step = 10 ** Math.floor(Math.log10(this.radius / 2));
    const cell = this.radius / step > 8 ? 5 * step : step;
    const count = Math.ceil(this.radius / cell);
    const [x, , z] = this.centre.map((value) => Math.round(value / cell) * cell);
    const [y, half] = [this.centre[1] - 0.85 * this.radius, count * cell];
    for (let n = -half; n <= half; n += cell) {
      this.line([x + n, y, z - half], [x + n, y, z + half], "#2c3543", 1);
      this.line([x - half, y, z + n], [x + half, y, z + n], "#2c3543", 1);
    }
    const { pen } = this;
    const size = 0.85 * parseFloat(getComputedStyle(this.canvas).fontSize) * devicePixelRatio;
    pen.fillStyle = "#9aa7b8";
    pen.font = `${size}px system-ui, sans-serif`;
    pen.fillText(`grid ${cell / 10} cm`, size, this.canvas.height - size);
  }

  band({ mean, centres, axes, trial, colours }) {
    const { pen } = this;
    pen.fillStyle = "#24405c";
    centres.forEach((centre, n) => {
      const halves = axes.slice(3 * n, 3 * n + 3);
      if (!centre || !halves.every(Boolean)) return;
      // An ellipsoid's outline has the matrix A·Aᵀ of its projected half axes.
      let [xx, xy, yy] = [0, 0, 0];
      for (const [x, y] of halves.map((half) => this.turned(half))) {
        [xx, xy, yy] = [xx + x * x, xy + x * y, yy + y * y];
      }
      const [middle, spread] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
      const radii = [Math.sqrt(middle + spread), Math.sqrt(Math.max(middle - spread, 0))];
      pen.beginPath();
      pen.ellipse(...this.pixel(centre), ...radii, Math.atan2(2 * xy, xx - yy) / 2, 0, 7);
      pen.fill();
    });
    for (let n = 0; n < mean.length; n += 2) this.line(mean[n], mean[n + 1], "#8fb8dd", 2);
    colours.forEach((rgb, n) => this.line(trial[2 * n], trial[2 * n + 1], `rgb(${rgb})`, 6));
  }
}
