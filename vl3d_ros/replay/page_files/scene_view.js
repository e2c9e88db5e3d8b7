// An orthographic view of a cloud and its boxes, drawn on a plain canvas so that it needs no GPU.

const ROLE_COLOURS = {
  expected: "#2ee6a6", match: "#ffa51f", evidence: "#ffa51f", refused: "#ff7b8a", "runner-up": "#b9c4d8",
  target: "#ffa51f", choice: "#ff7b8a", pose: "#6db3ff",
};
const BACKGROUND = [32, 37, 46];
const WALL_SECTORS = 8;
const AROUND_BOX = 0.08;  // Metres that still count as a box's own.
const SIGHT_MARGIN = 0.05;
const LEAST_RADIUS = 0.6;  // Metres shown around even the smallest box.
const GHOST_SHARE = 0.15;  // How much shows of what hides a box.
const EDGE_DEPTH = 0.15;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const middle = (a, b) => a.map((value, axis) => (value + b[axis]) / 2);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const bytesOf = base64 => Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));

// A box's eight corners, as a solid that points and lines of sight can be tested against.
class Solid {
  constructor(corners, towardsCamera) {
    const sides = [4, 2, 1].map(corner => minus(corners[corner], corners[0]));
    this.centre = middle(corners[0], corners[7]);
    this.bottom = Math.min(...corners.map(corner => corner[2]));
    this.half = sides.map(side => Math.hypot(...side) / 2);
    this.axes = sides.map((side, axis) => side.map(value => value / (2 * this.half[axis] || 1)));
    this.ahead = this.axes.map(axis => -dot(axis, towardsCamera) || 1e-9);
  }

  offset(point, axis) {
    return dot(point, this.axes[axis]) - dot(this.centre, this.axes[axis]);
  }

  contains(point) {
    return this.half.every((half, axis) => Math.abs(this.offset(point, axis)) <= half + AROUND_BOX);
  }

  isHiddenBy(point) {
    let enter = 0, leave = Infinity;
    for (let axis = 0; axis < 3; axis++) {
      const centre = -this.offset(point, axis) / this.ahead[axis];
      const reach = (this.half[axis] + SIGHT_MARGIN) / Math.abs(this.ahead[axis]);
      enter = Math.max(enter, centre - reach);
      leave = Math.min(leave, centre + reach);
    }
    return enter < leave && point[2] > this.bottom + AROUND_BOX;
  }
}

class SceneView {
  constructor(canvas, edges, elevation) {
    Object.assign(this, { canvas, edges, firstElevation: elevation, scene: null, boxes: [], cutsAway: true });
    this.listen();
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  // Each of the `boxes` has eight corners in `box`, a `role` and a `caption`. The view opens on the `framed` ones.
  show(scene, boxes, azimuth) {
    if (scene && !scene.points) {
      scene.points = new Uint16Array(bytesOf(scene.xyz).buffer);
      scene.colours = bytesOf(scene.rgb);
      scene.nearWalls = bytesOf(scene.walls);
    }
    Object.assign(this, { scene, boxes, firstAzimuth: azimuth });
    this.frame(boxes.filter(item => item.framed));
  }

  // Turning and zooming are about the middle of these boxes, or of the room if there is none.
  frame(targets) {
    Object.assign(this, { targets, azimuth: this.firstAzimuth, elevation: this.firstElevation, zoom: 1 });
    if (this.scene) {
      const points = targets.length ? targets.flatMap(item => item.box) : this.scene.bounds;
      const [low, high] = [Math.min, Math.max].map(end => [0, 1, 2].map(axis => end(...points.map(p => p[axis]))));
      const radius = Math.hypot(...minus(high, low)) / 2;
      this.pivot = middle(low, high);
      this.radius = Math.max(targets.length ? 1.2 * radius + 0.2 : 0.85 * radius, LEAST_RADIUS);
    }
    this.redraw();
  }

  get scale() {
    return this.zoom * Math.min(this.canvas.clientWidth, this.canvas.clientHeight) / (2 * this.radius);
  }

  get axes() {
    const [cos, sin] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [level, rise] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    return { right: [-sin, cos, 0], down: [rise * cos, rise * sin, -level], towards: [level * cos, level * sin, rise] };
  }

  // From the scene to pixels.
  projection() {
    const { right, down } = this.axes, scale = this.scale;
    const left = this.canvas.clientWidth / 2 - scale * dot(this.pivot, right);
    const top = this.canvas.clientHeight / 2 - scale * dot(this.pivot, down);
    return point => [left + scale * dot(point, right), top + scale * dot(point, down)];
  }

  // By so many pixels of dragging.
  drag(across, downward, moves) {
    if (!this.scene) return;
    if (moves) {
      const { right, down } = this.axes;
      this.pivot = this.pivot.map((value, axis) => value - (across * right[axis] + downward * down[axis]) / this.scale);
    } else {
      this.azimuth -= across / 150;
      this.elevation = clamp(this.elevation + downward / 150, 0, Math.PI / 2);
    }
    this.redraw();
  }

  magnify(factor) {
    this.zoom = clamp(this.zoom * factor, 0.02, 200);
    this.redraw();
  }

  listen() {
    const canvas = this.canvas, pointers = new Map();
    canvas.oncontextmenu = event => event.preventDefault();
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    };
    canvas.onpointerup = canvas.onpointercancel = event => pointers.delete(event.pointerId);
    canvas.onpointermove = event => {
      const before = pointers.get(event.pointerId), now = [event.clientX, event.clientY];
      if (!before) return;
      pointers.set(event.pointerId, now);
      const other = [...pointers.values()].find(each => each !== now);
      if (other) this.magnify(Math.hypot(...minus(now, other)) / (Math.hypot(...minus(before, other)) || 1));
      const [across, downward] = minus(now, before).map(pixels => pixels / pointers.size);
      this.drag(across, downward, other || event.shiftKey || event.buttons > 1);
    };
    // A trackpad sends many small steps, and a pinch comes as smaller ones with Ctrl held.
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.magnify(Math.exp(-clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.3, 0.3)));
    }, { passive: false });
    canvas.onkeydown = event => {
      const step = { ArrowLeft: [-30, 0], ArrowRight: [30, 0], ArrowUp: [0, -30], ArrowDown: [0, 30] }[event.key];
      const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
      event.preventDefault();
      if (step) this.drag(...step, event.shiftKey);
      if (factor) this.magnify(factor);
    };
  }

  redraw() {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas, context = this.canvas.getContext("2d");
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "600 12px system-ui, sans-serif";
    if (!this.scene) {
      Object.assign(context, { fillStyle: "white", textAlign: "center" });
      context.fillText("There was no scene at this time.", width / 2, height / 2);
    } else if (width && height) {
      context.drawImage(this.pointImage(width, height), 0, 0);
      this.drawBoxes(context);
      this.drawCaptions(context, width, height);
    }
  }

  // The ceiling and the near walls are left out. What else hides a target is only hinted at.
  pointImage(width, height) {
    const { points, colours, nearWalls, low, step, spacing } = this.scene;
    const project = this.projection(), { towards } = this.axes;
    const solids = this.targets.map(item => new Solid(item.box, towards));
    const ceiling = Math.max(this.scene.ceiling, ...this.targets.flatMap(item => item.box.map(corner => corner[2])));
    const wallBit = 1 << (Math.round(this.azimuth / (2 * Math.PI) * WALL_SECTORS) & (WALL_SECTORS - 1));
    const size = clamp(Math.ceil(0.85 * spacing * this.scale), 2, 32);
    const depth = new Float32Array(width * height).fill(-Infinity);
    const shown = new Int32Array(width * height).fill(-1), ghosts = shown.slice(), point = [0, 0, 0];

    for (let index = 0; index < nearWalls.length; index++) {
      for (let axis = 0; axis < 3; axis++) point[axis] = low[axis] + points[3 * index + axis] * step;
      const [x, y] = project(point), left = Math.round(x - size / 2), top = Math.round(y - size / 2);
      if (left < -size || top < -size || left >= width || top >= height) continue;
      const mayGo = this.cutsAway && !solids.some(solid => solid.contains(point));
      if (mayGo && (point[2] > ceiling || nearWalls[index] & wallBit)) continue;
      const isGhost = mayGo && solids.some(solid => solid.isHiddenBy(point)), nearness = dot(point, towards);
      for (let row = Math.max(top, 0); row < Math.min(top + size, height); row++) {
        const end = row * width + Math.min(left + size, width);
        for (let pixel = row * width + Math.max(left, 0); pixel < end; pixel++) {
          if (isGhost) {
            ghosts[pixel] = index;
          } else if (nearness > depth[pixel]) {
            depth[pixel] = nearness;
            shown[pixel] = index;
          }
        }
      }
    }

    const image = new ImageData(width, height);
    for (let pixel = 0; pixel < shown.length; pixel++) {
      // Darkening what lies just behind an edge outlines objects whose colour is that of their background.
      const behind = Math.max(depth[pixel + 2], depth[pixel + 2 * width], depth[pixel - 2]) - depth[pixel];
      const shade = behind > Math.max(EDGE_DEPTH, 8 / this.scale) ? 0.6 : 1;
      for (let channel = 0; channel < 3; channel++) {
        let value = shown[pixel] < 0 ? BACKGROUND[channel] : colours[3 * shown[pixel] + channel] * shade;
        if (ghosts[pixel] >= 0) value += GHOST_SHARE * (colours[3 * ghosts[pixel] + channel] - value);
        image.data[4 * pixel + channel] = value;
      }
      image.data[4 * pixel + 3] = 255;
    }
    const layer = Object.assign(document.createElement("canvas"), { width, height });
    layer.getContext("2d").putImageData(image, 0, 0);
    return layer;
  }

  // A box that was not accepted is dashed. The true ones are widest and lowest, so that a perfect fit shows both.
  drawBoxes(context) {
    const project = this.projection();
    for (const item of [...this.boxes].reverse()) {
      context.beginPath();
      for (const [from, to] of this.edges) {
        context.moveTo(...project(item.box[from]));
        context.lineTo(...project(item.box[to]));
      }
      context.setLineDash(item.role === "refused" || item.role === "runner-up" ? [6, 4] : []);
      context.strokeStyle = ROLE_COLOURS[item.role];
      context.lineWidth = item.role === "expected" ? 4 : this.targets.includes(item) ? 2 : 1;
      context.stroke();
    }
  }

  // A caption that would cover an earlier one moves aside.
  drawCaptions(context, width, height) {
    const project = this.projection(), taken = [], line = 19;
    for (const item of this.boxes) {
      const [centreX, centreY] = project(middle(item.box[0], item.box[7]));
      if (centreX < 0 || centreY < 0 || centreX > width || centreY > height) continue;
      const rows = item.box.map(corner => project(corner)[1]), isBelow = item.role === "expected";
      const length = context.measureText(item.caption).width + 10;
      const left = clamp(centreX - length / 2, 0, Math.max(width - length, 0));
      let top = clamp(isBelow ? Math.max(...rows) + 4 : Math.min(...rows) - line - 2, 0, height - line);
      const covers = other => Math.abs(other.top - top) < line && other.left < left + length && left < other.right;
      const away = top < height / 4 || isBelow ? line : -line;
      while (taken.some(covers)) top += away;
      taken.push({ left, top, right: left + length });
      context.fillStyle = ROLE_COLOURS[item.role];
      context.fillRect(left, top, length, line - 1);
      context.fillStyle = "#10141a";
      context.fillText(item.caption, left + 5, top + 13);
    }
  }
}

