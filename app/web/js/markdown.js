// Markdown to safe elements. HTML in the source stays text, an image becomes a link to itself, and
// the sanitiser then allows nothing that runs or loads.
import DOMPurify from "dompurify";
import markdownIt from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

const md = markdownIt({ breaks: true }).use(cjkFriendly);
const { escapeHtml } = md.utils;
const SAFE = {
  ALLOWED_TAGS: `a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong
    table tbody td th thead tr ul`.split(/\s+/),
  ALLOWED_ATTR: ["align", "class", "href", "rel", "start", "target", "title"],
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
};

// $$…$$, \[…\], \(…\) and $…$. As in Pandoc, "$5 and $6" is no formula.
const MATHS =
  /\$\$([^$]{1,4000})\$\$|\\\[(.{1,4000}?)\\\]|\\\((.{1,1000}?)\\\)|\$(?!\s)([^$\n]{1,1000})(?<!\s)\$(?!\d)/sy;

md.inline.ruler.before("escape", "maths", (state, silent) => {
  MATHS.lastIndex = state.pos;
  const found = MATHS.exec(state.src);
  if (!found || MATHS.lastIndex > state.posMax) return false;
  if (!silent) {
    const token = state.push("maths", "", 0);
    token.content = found.slice(1).find(Boolean);
    token.meta = { display: Boolean(found[1] ?? found[2]) };
  }
  state.pos = MATHS.lastIndex;
  return true;
});

// A formula on lines of its own, where a line may well begin with "-" or be a lone "=".
md.block.ruler.before("lheading", "maths", (state, first, end, silent) => {
  const line = (n) => state.src.slice(state.bMarks[n] + state.tShift[n], state.eMarks[n]).trim();
  const closer = { $$: "$$", "\\[": "\\]" }[line(first)];
  if (typeof closer !== "string") return false;
  let last = first + 1;
  while (last < Math.min(end, first + 100) && line(last) !== closer) last++;
  if (last === end || line(last) !== closer) return false;
  if (silent) return true;
  Object.assign(state.push("maths", "", 0), {
    content: state.getLines(first + 1, last, 0, false),
    meta: { display: true },
    map: [first, (state.line = last + 1)],
  });
  return true;
}, { alt: ["paragraph"] });

const link = (href, title) => `<a href="${escapeHtml(href)}" title="${escapeHtml(title)}" target="_blank" rel="noopener noreferrer">`;
const cell = (tokens, i) => {
  const align = tokens[i].attrGet("style")?.split(":")[1];
  return `<${tokens[i].tag}${align ? ` align="${align}"` : ""}>`;
};

Object.assign(md.renderer.rules, {
  maths: (tokens, i) =>
    `<span class="maths${tokens[i].meta.display ? " display" : ""}">${escapeHtml(tokens[i].content)}</span>`,
  link_open: (tokens, i) => link(tokens[i].attrGet("href"), tokens[i].attrGet("href")),
  image: (tokens, i) => {
    const source = tokens[i].attrGet("src");
    return `${link(source, source)}${escapeHtml(tokens[i].content || source)}</a>`;
  },
  th_open: cell,
  td_open: cell,
});

export const render = (text) => DOMPurify.sanitize(md.render(text), SAFE);

/** The kind and first line of each outermost block, and of each item of an outermost list. */
export function outline(text) {
  const tokens = [];
  md.block.parse(text, md, {}, tokens);
  const outer = ({ level, type, map }) => map && (level === 0 || (level === 1 && type === "list_item_open"));
  return tokens.filter(outer).map(({ type, map }) => [type, map[0]]);
}
