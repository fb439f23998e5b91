// @ts-check
/// <reference lib="dom" />
// Uses a report's page through its elements alone, and leaves a verdict on its body.

/** @param {unknown} holds @param {string} claim */
function expect(holds, claim) {
  if (!holds) throw new Error(`it is not so that ${claim}`);
}

/** @param {string} selector */
function find(selector) {
  const element = document.querySelector(selector);
  expect(element, `there is a ${selector}`);
  return /** @type {HTMLElement} */ (element);
}

/** @param {string} selector */
const text = (selector) => find(selector).textContent ?? "";
/** @param {string} id */
const picture = (id) => /** @type {HTMLCanvasElement} */ (find(`#${id}`)).toDataURL();

/** The selected line of a list, which must be in view. @param {string} id */
function selected(id) {
  const [line, list] = [find(`#${id} .selected`), find(`#${id}`)].map((it) => it.getBoundingClientRect());
  expect(line.bottom > list.top && line.top < list.bottom, `the selected line of ${id} is in view`);
  return text(`#${id} .selected`);
}

function checkReasons() {
  for (const [kind, opcode] of [["spill", /ST[LS]/], ["reload", /./]]) {
    find(`#${kind}`).click();
    expect(text("#why").includes("It is live at"), `a ${kind} says why: ${text("#why")}`);
    expect(selected("sass").match(opcode) && selected("ir") && selected("source"), `a ${kind} is in all lists`);
  }
}

function checkLinks() {
  const before = selected("ir");
  find("#sass .lines > div:last-child").click();
  expect(selected("ir") !== before, "a click in the listing selects its IR");
  const canvas = find("#pressure");
  const { right, top } = canvas.getBoundingClientRect();
  const [start, clicked] = [find("#sass").scrollTop, { clientX: right - 4, clientY: top + 9 }];
  canvas.dispatchEvent(new MouseEvent("click", clicked));
  expect(find("#sass").scrollTop > start || !document.querySelector("#sass .selected"), "a click on a chart moves on");
  find("#source .lines > .selected").click();
  expect(selected("ir"), "a click in the source selects its IR");
}

function checkCharts() {
  const ids = ["pressure", "map", "graph"];
  const whole = ids.map(picture);
  const { left, width } = find("#map").getBoundingClientRect();
  find("#map").dispatchEvent(new WheelEvent("wheel", { deltaY: -1, clientX: left + width / 2 }));
  expect(picture("map") !== whole[1], "the wheel zooms");
  find("#all").click();
  expect(ids.every((id, at) => picture(id) === whole[at]), "zooming out restores the charts");
  find("#files button:nth-child(2)").click();
  expect(picture("pressure") !== whole[0] && text("#why").includes("predicates"), "another file can be shown");
}

try {
  expect(!document.querySelector("#injected"), "names stay text");
  expect(text("#summary").includes("The peak is"), "the summary is there");
  checkReasons();
  checkLinks();
  checkCharts();
  expect(document.querySelectorAll("*").length < 400, "only what is in view has elements");
  document.body.dataset.verdict = "works";
} catch (error) {
  document.body.dataset.verdict = String(error);
}
