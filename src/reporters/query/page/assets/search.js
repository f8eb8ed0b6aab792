// Runs in the browser: filters the page as the reader types, and opens the entries that a link or a printer needs.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const textsOf = (element) => all("code", element).map((code) => code.textContent.toLowerCase());
const idsOf = (element) => element.dataset.holders.split(" ");

const input = document.getElementById("search");
const services = new Set(input.dataset.services.split(" "));
const holders = all(".holder");
const answers = all(".answer");

/** IAM's wildcards. This backtracks only to the last star, so no pattern can freeze the page. */
function matches(pattern, text) {
  let [at, star, resume] = [0, -1, 0];
  for (let index = 0; index < text.length;) {
    if (pattern[at] === "*") [star, resume] = [at++, index];
    else if (pattern[at] === "?" || pattern[at] === text[index]) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star + 1, ++resume];
    else return false;
  }
  while (pattern[at] === "*") at++;
  return at === pattern.length;
}

/** Remembers a function's result for each element. */
function remembered(compute) {
  const known = new Map();
  return (element) => (known.has(element) ? known : known.set(element, compute(element))).get(element);
}

const textOf = remembered((element) => textsOf(element).join("\n"));
const rowsOf = remembered((element) => all(".statements > tbody > tr", element));
const patternsOf = remembered(textsOf);

/** Whether an `Allow` statement's wildcards take in the word, if the word is an ARN, an action or a service. */
function allows(row, word) {
  const wanted = services.has(word) ? `${word}:*` : word;
  const isArn = wanted.startsWith("arn:");
  const isAction = services.has(/^([^:]+):[\w*?-]*$/.exec(wanted)?.[1]);
  if (!row.classList.contains("allow") || !(isArn || isAction)) return false;
  const list = row.querySelector(isArn ? ".resource" : ".action");
  const patterns = patternsOf(list);
  const isListed = patterns.some((pattern) => matches(pattern, wanted));
  return list.classList.contains("not") ? !isListed : isListed || patterns.some((pattern) => matches(wanted, pattern));
}

/** Returns a test of whether an entry or a statement has the word, itself or through a shared policy. */
function finderOf(word) {
  const has = remembered(
    (element) =>
      textOf(element).includes(word) ||
      allows(element, word) ||
      rowsOf(element).some(has) ||
      ("policy" in element.dataset && has(document.getElementById(`policy-${element.dataset.policy}`))),
  );
  return has;
}

function tally(shown, entries, noun) {
  const total = `${entries.length.toLocaleString("en")} ${noun}${entries.length === 1 ? "" : "s"}`;
  return input.value.trim() ? `${shown.toLocaleString("en")} of ${total}` : total;
}

function search() {
  const finders = input.value.toLowerCase().split(/\s+/).filter(Boolean).map(finderOf);
  const isFound = (entry) => finders.every((has) => has(entry));
  const found = new Set(holders.filter(isFound).flatMap(idsOf));
  for (const element of all("[data-holders]")) {
    const isShown = idsOf(element).some((id) => found.has(id)) || (element.matches(".answer") && isFound(element));
    element.classList.toggle("unmatched", !isShown);
  }
  for (const row of rowsOf(document)) row.classList.toggle("match", finders.length > 0 && isFound(row));
  const counts = [tally(found.size, holders, "holder")];
  if (answers.length > 0) counts.unshift(tally(all(".answer:not(.unmatched)").length, answers, "answer"));
  document.getElementById("count").value = counts.join(", ");
  document.body.classList.toggle("filtered", finders.length > 0);
}

function searchFor(text) {
  input.value = text;
  search();
}

/** Opens the entry that a link leads to, and drops a search that hides it. */
function reveal(hash) {
  const entry = document.getElementById(hash.slice(1));
  if (!entry?.matches(".entry")) return false;
  if (entry.matches(".unmatched")) searchFor("");
  entry.open = true;
  entry.scrollIntoView();
  entry.querySelector("summary").focus();
  return true;
}

input.addEventListener("input", search);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target === input) searchFor("");
  if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  input.focus();
  input.select();
});
addEventListener("hashchange", () => reveal(location.hash));
// A link to the current address changes no hash.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash && reveal(location.hash)) event.preventDefault();
});
// Older browsers cannot open an entry from a style sheet.
addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  for (const entry of closed) entry.open = true;
  addEventListener("afterprint", () => closed.forEach((entry) => (entry.open = false)), { once: true });
});

input.parentElement.hidden = false;
search();
reveal(location.hash);
