// Line drawings on a 24 by 24 grid.

const MICROPHONE = "M9 6.5a3 3 0 0 1 6 0V11a3 3 0 0 1-6 0zM5.5 11.5a6.5 6.3 0 0 0 13 0M12 18v3";

const PATHS = {
  microphone: MICROPHONE,
  muted: `${MICROPHONE}M4 3.5l16 17`,
  keyboard:
    "M5 6h14a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM7 10h.1M10.3 10h.1M13.6 10h.1M17 10h.1M8.5 14.5h7",
  hangUp: "M2.5 12.5c5-5.3 14-5.3 19 0l-1.5 3.3-4.2-1.2-.4-2.8a12 12 0 0 0-6.8 0l-.4 2.8L4 15.8z",
  send: "M12 19V5.5M6.5 11L12 5.5l5.5 5.5",
  down: "M12 5v13.5M6.5 13l5.5 5.5 5.5-5.5",
  settings:
    "M4 7.5h8m5 0h3M4 16.5h3m5 0h8M12 7.5a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0M7 16.5a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0",
  close: "M6.5 6.5l11 11m0-11l-11 11",
  check: "M5.5 12.5l4.3 4.3 8.7-9.6",
  circle: "M6 12a6 6 0 1 0 12 0 6 6 0 1 0-12 0",
  copy: "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5 14.5V7a2.5 2.5 0 0 1 2.5-2.5H15",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 19.5h14",
  invite: "M6.5 8a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0M3.5 19.5c1-6 12-6 13 0M19 8v6m-3-3h6",
  talk: "M7 4.5h10a3.5 3.5 0 0 1 3.5 3.5v5a3.5 3.5 0 0 1-3.5 3.5h-6l-4 3.5v-3.5A3.5 3.5 0 0 1 3.5 13V8A3.5 3.5 0 0 1 7 4.5z",
  boards: "M4 7l1.7 1.7L9 5.3M12.5 7H20M4 16.5a2.2 2.2 0 1 0 4.4 0 2.2 2.2 0 1 0-4.4 0M12.5 16.5H20",
  feed: "M5 6h.1M9.5 6H20M5 12h.1M9.5 12H17M5 18h.1M9.5 18H19",
  cards: "M6 8.5h12a2 2 0 0 1 2 2V18a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2v-7.5a2 2 0 0 1 2-2zM7 4.5h10",
  decisions: "M12 20.5V14L5.5 6.5M12 14l6.5-7.5M5 10.5V6h4.5M19 10.5V6h-4.5",
  text: "M5 7h14M5 12h14M5 17h8",
  code: "M8.5 7.5L4 12l4.5 4.5m7-9L20 12l-4.5 4.5",
  link: "M7 17L17 7M9 6.5h8.5V15",
  image: "M6 5h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2zM4.5 16.5L9.5 11l7 7.5M15.5 9.5h.1",
  timer: "M5 13.5a7 7 0 1 0 14 0 7 7 0 1 0-14 0M12 13.5l2.5-3M10 3h4",
  sound: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM15.5 9.5q1.8 2.5 0 5M18.5 7q3.5 5 0 10",
  silent: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM16 9.5l5 5m0-5l-5 5",
  headphones: "M4 14v-2a8 8 0 0 1 16 0v2M4 14h3.5v6H6a2 2 0 0 1-2-2zM20 14h-3.5v6H18a2 2 0 0 0 2-2z",
  announcement: "M4 9.5h4l9-4.5v14l-9-4.5H4zM7.5 14.5l1.3 5M20 10.5v3",
  stage: "M5.5 4.5h13a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-13a2 2 0 0 1-2-2v-8a2 2 0 0 1 2-2zM8.5 20h7",
  call: "M5.5 4h3l1.7 4.3-2 1.6a11 11 0 0 0 5.9 5.9l1.6-2L20 15.5v3a1.5 1.5 0 0 1-1.6 1.5A15.5 15.5 0 0 1 4 5.6 1.5 1.5 0 0 1 5.5 4z",
  phone: "M9 3h6a2.5 2.5 0 0 1 2.5 2.5v13A2.5 2.5 0 0 1 15 21H9a2.5 2.5 0 0 1-2.5-2.5v-13A2.5 2.5 0 0 1 9 3zM11 17.5h2",
  play: "M8 5.5v13L18.5 12z",
  voicebot: "M5 10.5v3M8.5 8v8M12 5v14M15.5 8.5v7M19 10.5v3",
  alert: "M3.5 12a8.5 8.5 0 1 0 17 0 8.5 8.5 0 1 0-17 0M12 7.5v5M12 16.2v.1",
  shield: "M12 3.5l7 2.5v5.5c0 4.3-2.8 7.4-7 9-4.2-1.6-7-4.7-7-9V6zM12 8v4.5M12 15.7v.1",
  pencil: "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
  refresh: "M19 12a7 7 0 1 1-2.3-5.2L19 9m.3-4.5V9.3h-4.8",
};

/** @typedef {keyof typeof PATHS} Icon */

const SVG = "http://www.w3.org/2000/svg";

/** @param {Icon} name */
export function icon(name) {
  const drawing = document.createElementNS(SVG, "svg");
  drawing.setAttribute("viewBox", "0 0 24 24");
  drawing.setAttribute("aria-hidden", "true");
  drawing.classList.add("icon", `icon-${name}`);
  drawing.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return drawing;
}

for (const target of document.querySelectorAll("[data-icon]")) {
  const names = /** @type {Icon[]} */ (target.getAttribute("data-icon")?.split(" "));
  target.prepend(...names.map(icon));
}
