// Colours SQL by its tokens. It only has to look right: the server does the parsing.

import { h } from "../dom.js";

const keywords = new Set(
  `add all alter analyze and append as asc asof backup begin between by cascade case cast close column commit conflict create cross
  cursor declare default delete desc distinct do drop else emit encode end except exists explain false fetch filter flush for format
  from full function grant group having if in index inner insert intersect interval into is join key lateral left like limit
  materialized not null offset on only or order outer over partition pause primary recursive replace replay resume returning revoke
  right rollback schema secret select set show sink source subscription table then to true union update user using values view
  watermark when where window with`.split(/\s+/),
);

const token =
  /(?<comment>--.*|\/\*[^]*?(?:\*\/|$))|(?<string>[eE]'(?:\\[^]|[^'\\])*'?|'[^']*'?|\$(?<tag>[a-zA-Z_]*)\$[^]*?(?:\$\k<tag>\$|$))|"[^"]*"?|(?<number>\d+(?:\.\d+)?)|(?<word>[\p{L}_][\p{L}\d_$]*)|\s+|[^]/gu;

/**
 * @param {string} sql
 * @param {number} [fault] is the index of a character whose token is to be marked.
 */
export function highlight(sql, fault = -1) {
  const fragment = new DocumentFragment();
  for (const { 0: text, index, groups = {} } of sql.matchAll(token)) {
    const kind = keywords.has(groups.word?.toLowerCase())
      ? "keyword"
      : ["comment", "string", "number"].find((name) => groups[name]);
    const node = kind ? h("span", { class: `sql-${kind}` }, text) : text;
    fragment.append(index <= fault && fault < index + text.length ? h("mark", {}, node) : node);
  }
  fragment.normalize();
  return fragment;
}
