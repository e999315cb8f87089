// Questions, answers and documents reach the page as text nodes only, never as markup.

const WORDS = {
  en: {
    ask: "Ask", close: "Close", whole: "Show all", prompt: "Ask your documents",
    working: "Reading…", offline: "The server did not answer. Is it still running?",
    changed: "This document has changed and no longer holds the quote.",
    count: (n) => `${n.toLocaleString("en")} document${n === 1 ? "" : "s"}`,
    page: (n) => `page ${n}`, line: (n) => `line ${n}`,
  },
  zh: {
    ask: "提问", close: "关闭", whole: "显示全文", prompt: "向文档提问",
    working: "正在查阅…", offline: "服务没有响应，请确认它仍在运行。",
    changed: "文档已更改，其中已没有这段引文。",
    count: (n) => `${n} 篇文档`, page: (n) => `第 ${n} 页`, line: (n) => `第 ${n} 行`,
  },
};
const language = navigator.language.startsWith("zh") ? "zh" : "en";
const words = WORDS[language];
const MARGIN = 20000; // characters shown on each side of a quote, so that a long manual opens fast
const $ = (id) => document.getElementById(id);

// Counts the user's actions, so that a slow reply cannot replace a later one.
const latest = { question: 0, quote: 0 };

async function call(path, body) {
  const options = body && {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(words.offline);
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showStatus(text, failed = false) {
  $("status").textContent = text;
  $("status").classList.toggle("failed", failed);
}

function place({ doc_id, heading, page, line }) {
  const where = page ? words.page(page) : line && words.line(line);
  return [doc_id, heading, where].filter(Boolean).join(" · ");
}

// Where the quote stands in `part.text`, or -1. The server counts code points, and JavaScript
// counts UTF-16 units. A quote that an edit has moved is looked for.
function locate(evidence, part) {
  const before = Array.from(part.text.slice(0, 2 * (evidence.start - part.start)));
  const at = before.slice(0, evidence.start - part.start).join("").length;
  return part.text.startsWith(evidence.quote, at) ? at : part.text.indexOf(evidence.quote);
}

async function openQuote(evidence, whole = false) {
  const turn = ++latest.quote;
  const start = whole ? 0 : Math.max(0, evidence.start - MARGIN);
  const limit = whole ? 1e9 : 2 * MARGIN + evidence.quote.length;
  let part;
  try {
    part = await call(`document?${new URLSearchParams({ doc_id: evidence.doc_id, start, limit })}`);
  } catch (error) {
    return showStatus(error.message, true);
  }
  if (turn !== latest.quote) return;
  const partial = start > 0 || part.total > limit;
  const at = locate(evidence, part);
  if (at < 0 && partial) return openQuote(evidence, true);

  const mark = element("mark", evidence.quote);
  const after = part.text.slice(at + evidence.quote.length);
  $("text").replaceChildren(...(at < 0 ? [part.text] : [part.text.slice(0, at), mark, after]));
  $("title").textContent = part.title || part.doc_id;
  $("place").textContent = at < 0 ? words.changed : place(evidence);
  $("whole").hidden = !partial;
  $("whole").onclick = () => openQuote(evidence, true);
  $("reader").hidden = false;
  $("text").focus();
  mark.scrollIntoView({ block: "center" });
}

function closeReader() {
  latest.quote++;
  $("reader").hidden = true;
  const opened = document.querySelector("[aria-current]");
  opened?.removeAttribute("aria-current");
  return opened;
}

function citation(evidence) {
  const button = element("button", "");
  button.append(element("span", place(evidence), "place"), element("q", evidence.quote));
  button.onclick = () => {
    document.querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.setAttribute("aria-current", "true");
    openQuote(evidence);
  };
  const item = element("li", "");
  item.append(button);
  return item;
}

async function showCount() {
  const { total } = await call("documents?limit=0");
  $("count").textContent = words.count(total);
}

async function ask(question) {
  const turn = ++latest.question;
  closeReader();
  $("answer").textContent = "";
  $("evidence").replaceChildren();
  showStatus(words.working);
  try {
    const reply = await call("ask", { question });
    if (turn !== latest.question) return;
    showStatus("");
    $("answer").textContent = reply.answer;
    $("answer").classList.toggle("refusal", !reply.citations.length);
    $("evidence").replaceChildren(...reply.evidence.map(citation));
    await showCount();
  } catch (error) {
    if (turn === latest.question) showStatus(error.message, true);
  }
}

document.documentElement.lang = language;
for (const id of ["ask", "close", "whole"]) $(id).textContent = words[id];
$("question").placeholder = $("question").ariaLabel = words.prompt;
$("form").onsubmit = (event) => {
  event.preventDefault();
  if ($("question").value.trim()) ask($("question").value);
};
$("question").onkeydown = (event) => {
  // Enter also confirms a candidate in a Chinese input method; Safari marks that only by keyCode.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("form").requestSubmit();
};
$("close").onclick = () => closeReader()?.focus();
document.onkeydown = (event) => {
  if (event.key === "Escape") closeReader()?.focus();
};
showCount().catch((error) => showStatus(error.message, true));
