// Shows each state that the server sends, and sends it the buttons' commands.
// Labels and messages come from users, so they only ever go into textContent.

import { Scene } from "./scene.js";

const $ = (id) => document.getElementById(id);
const scene = new Scene($("scene"));
const NONE = "none";
let socket, state, picture;

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  const key = encodeURIComponent(location.hash.slice(1));
  socket = new WebSocket(`${scheme}://${location.host}/socket?key=${key}`);
  socket.onmessage = async ({ data, target }) => {
    if (data instanceof Blob) return void (picture = data);
    try {
      show((state = JSON.parse(data)));
      if (picture) await showPicture();
    } finally {
      // A hidden page gets no animation frames, and so asks for nothing.
      requestAnimationFrame(() => target.readyState === WebSocket.OPEN && target.send("next"));
    }
  };
  socket.onclose = () => {
    document.body.classList.add("offline");
    const detail = "start trajsig view, and open the whole address that it prints";
    showCue({ text: "Not connected", detail, tone: "lost" });
    setTimeout(connect, 1000);
  };
}

function send(...command) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Builds a list's children anew only when its items change, so that clicks and focus survive.
function fill(list, items, build) {
  const key = JSON.stringify(items);
  if (list.key !== key) list.replaceChildren(...items.map(build));
  list.key = key;
}

const copyOf = (id) => $(id).content.firstElementChild.cloneNode(true);
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function show() {
  document.body.classList.remove("offline");
  showCue(state.cue);
  showStatus();
  showGestures(state.gestures ?? []);
  showEvents();
  showPractice(state.practice);
  scene.draw(state.figure, state.practice?.band);
}

function showCue({ text, detail, tone }) {
  $("cue").dataset.tone = tone;
  $("cue").style.setProperty("--letters", text.length || 1);
  write($("cue-text"), text);
  write($("cue-detail"), detail);
}

async function showPicture() {
  const [blob, canvas] = [picture, $("picture")];
  picture = null;
  const bitmap = await createImageBitmap(blob);
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
}

function showStatus() {
  const { tracked, rate, armed, playback } = state;
  $("camera").hidden = !state.picture;
  write($("tracked"), tracked ? `Tracked${rate ? `, ${rate} Hz` : ""}` : "Not tracked");
  $("tracked").classList.toggle("on", tracked);
  $("armed").hidden = armed === null;
  write($("armed"), armed ? "Armed" : "Not armed");
  $("armed").classList.toggle("on", Boolean(armed));
  write($("source"), state.source);
  $("cancel").hidden = !state.busy;
  $("play").hidden = !playback;
  write($("play"), { playing: "Pause", paused: "Play", ended: "Play again" }[playback] ?? "");
  fill($("notices"), state.notices, ({ text, good }) =>
    made("li", { textContent: text, className: good ? "good" : "" }),
  );
}

function showGestures(gestures) {
  $("repertoire").hidden = $("events").hidden = !state.gestures;
  write($("training"), state.training ? "learning…" : gestures.length ? "score and threshold" : "");
  fill($("gestures"), gestures.map(({ score, ...rest }) => rest), gestureRow);
  gestures.forEach(({ score }, n) => {
    const bar = $("gestures").children[n].querySelector(".bar");
    bar.ariaValueNow = score;
    bar.classList.toggle("over", score >= state.threshold);
    bar.firstChild.style.width = `${100 * score}%`;
    bar.lastChild.style.left = `${100 * state.threshold}%`;
  });
  const labels = gestures.map(({ label }) => label).filter((label) => label !== NONE);
  const choices = labels.map((label) => [`Ask for ${label}`, label]);
  if (labels.length) choices.unshift(["Ask for each gesture", ""]);
  fill($("wanted"), [...choices, ["Ask for no gesture", NONE]], (pair) => new Option(...pair));
  $("wanted").disabled = state.session;
  write($("session"), state.session ? "Stop and save" : "Record a session");
  $("session").classList.toggle("main", state.session);
}

function gestureRow({ label, examples, enabled, held }) {
  const row = copyOf("gesture");
  const part = (name) => row.querySelector(`.${name}`);
  row.classList.toggle("off", !enabled);
  part("label").textContent = part("bar").ariaLabel = label;
  part("note").textContent = [held && "pose", examples && `${examples} taught`]
    .filter(Boolean)
    .join(", ");
  part("bar").hidden = part("enable").hidden = label === NONE;
  part("enable").textContent = enabled ? "Disable" : "Enable";
  part("undo").disabled = part("forget").disabled = !examples;
  part("more").onclick = () => send("teach", label, 1, held);
  part("undo").onclick = () => send("forget", label, true);
  part("forget").onclick = () => send("forget", label, false);
  part("enable").onclick = () => send("enable", label, !enabled);
  return row;
}

function showEvents() {
  const last = state.log.find(({ number }) => number === state.markable);
  $("wrong").disabled = !last;
  write($("wrong"), last ? `Wrong: that was no ${last.label}` : "Wrong");
  fill($("log"), state.log, ({ kind, label, time, text }) => {
    const row = copyOf("entry");
    row.className = kind;
    const texts = [kind === "rejected" ? `not ${label}` : label, time, text];
    texts.forEach((each, n) => (row.children[n].textContent = each));
    return row;
  });
}

function showPractice(practice) {
  $("practice").hidden = !practice;
  if (!practice) return;
  const { demonstrations, marked, score, advice } = practice;
  write($("demonstrations"), counted(demonstrations, "demonstration"));
  write($("score"), score === null ? "" : score.toFixed(2));
  const lines = advice.length || score === null ? advice : ["Nothing to change"];
  fill($("advice"), lines, (text) => made("li", { textContent: text }));
  $("trial-idle").hidden = Boolean(marked);
  $("end-trial").hidden = !marked;
  $("trial").disabled = !demonstrations;
  $("forget-last").disabled = demonstrations < 2;
}

$("lesson").onsubmit = (event) => {
  event.preventDefault();
  send("teach", $("label").value.trim(), $("count").valueAsNumber, $("held").checked);
};
$("cancel").onclick = () => send("cancel");
$("wrong").onclick = () => send("wrong", state.markable);
$("session").onclick = () => (state.session ? send("save") : send("record", $("wanted").value));
$("play").onclick = () => send("play", state.playback !== "playing");
$("demonstrate").onclick = () => send("trial", true);
$("trial").onclick = () => send("trial", false);
$("end-trial").onclick = () => send("end_trial");
$("forget-last").onclick = () => send("forget_last");
connect();
