import type { Grid } from "../data/client";
import { liveResult } from "../data/live-window";
import type { ResultState } from "../data/result";
import { runStatements, type Outcome } from "../data/script-run";
import { NO_ROWS, type Column } from "../data/slice";
import { Tables } from "../data/tables";
import { Editor } from "../editor/editor";
import { fragmentOf, urlOf, type QueryLink } from "../route";
import { quoteName } from "../sql/names";
import { readProblem } from "../sql/problem";
import { isOneQuery, splitScript, type Statement } from "../sql/script";
import { withOrder } from "../sql/select";
import { notice, setToned } from "../ui/badge";
import { copyButton } from "../ui/clipboard";
import { button, html, setAttributes } from "../ui/dom";
import { counted, sentence } from "../ui/format";
import { icon } from "../ui/icons";
import { catalogue } from "./catalogue";
import { ResultView } from "./result-view";
import { welcome } from "./welcome";

const RUN_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";
const NOT_RUN = "This link holds more than a query, so nothing was run. Read it before you run it.";

function summary({ done, rowsWritten }: Outcome): string {
  return `${counted(done, "statement")} ran, and wrote ${counted(rowsWritten, "row")}.`;
}

/** The editor, and what it runs. */
export class QueryPage {
  readonly element: HTMLElement;
  /** Hears the link to what was last run. */
  onLink: ((fragment: string) => void) | undefined;
  readonly #grid: Grid;
  readonly #tables: Tables;
  readonly #run = (): void => void this.#runStatements(this.#editor.statements);
  readonly #editor = new Editor(this.#run);
  readonly #notice = notice();
  readonly #start = button(
    { class: "primary" },
    this.#run,
    icon("play"),
    "Run",
    html("kbd", { "aria-hidden": "true" }, RUN_KEYS),
  );
  readonly #stop = button(
    { disabled: true },
    () => {
      this.#script?.abort();
      this.#view.stop();
    },
    icon("stop"),
    "Stop",
  );
  readonly #view = new ResultView({
    onState: (state) => {
      this.#follow(state);
    },
    onSort: (column, index) => {
      this.#sort(column, index);
    },
    onChart: (choice) => {
      history.replaceState(null, "", this.#setLink({ ...this.#link, ...choice }));
    },
  });
  readonly #welcome: HTMLElement;
  #link: QueryLink = {};
  #query: Statement | undefined; // Whose result is shown.
  #script: AbortController | undefined; // While statements are under way.

  constructor(grid: Grid) {
    const runText = (text: string): void => {
      this.#runText(text);
    };
    this.#grid = grid;
    this.#tables = new Tables(grid);
    this.#welcome = welcome(this.#tables, runText);
    const linkToText = (): string => urlOf({ ...this.#link, q: this.#editor.text });
    const toolbar = html(
      "div",
      { class: "toolbar" },
      this.#start,
      this.#stop,
      copyButton({ class: "quiet" }, "Copy link", linkToText, icon("link")),
    );
    const composer = [this.#editor.element, this.#notice, toolbar];
    const bench = html(
      "div",
      { class: "bench" },
      html("section", { class: "card composer", "aria-label": "Editor" }, ...composer),
      this.#welcome,
      this.#view.element,
    );
    this.element = html("div", { class: "query-page" }, catalogue(this.#tables, runText), bench);
  }

  get draft(): string {
    return this.#editor.text;
  }

  set draft(text: string) {
    this.#editor.text = text;
  }

  /** Anyone can send a link, so it runs by itself only if it cannot write. */
  follow(link: QueryLink): void {
    if (fragmentOf(link) === fragmentOf(this.#link)) return;
    this.close();
    this.#setLink(link);
    this.#editor.text = link.q ?? "";
    const statements = splitScript(this.#editor.text);
    if (isOneQuery(statements)) this.#watch(statements[0]);
    else if (statements.length > 0) setToned(this.#notice, NOT_RUN, "warn");
  }

  focus(): void {
    this.#editor.focus();
  }

  close(): void {
    this.#script?.abort();
    this.#query = undefined;
    this.#view.close();
    this.#editor.showProblem(undefined);
    setToned(this.#notice, "", "plain");
    this.#arrange();
  }

  #runText(text: string): void {
    if (this.#script) return;
    this.#replaceDraft(text);
    this.#run();
  }

  /** Going back restores the old one, even if it was never run. */
  #replaceDraft(text: string): void {
    this.#remember(splitScript(this.#editor.text), {});
    this.#editor.text = text;
  }

  async #runStatements(statements: readonly Statement[], choice: QueryLink = {}): Promise<void> {
    const last = statements.at(-1);
    // A second press must not repeat a write that is still under way.
    if (!last || this.#script) return;
    this.close();
    this.#remember(statements, choice);
    const commands = last.isQuery ? statements.slice(0, -1) : statements;
    if (commands.length === 0 || (await this.#runCommands(commands))) this.#watch(last);
  }

  /** Returns whether all of them ran. */
  async #runCommands(commands: readonly Statement[]): Promise<boolean> {
    const script = (this.#script = new AbortController());
    setToned(this.#notice, "Running…", "plain");
    this.#arrange();
    const outcome = await runStatements(this.#grid, commands, script.signal);
    this.#script = undefined;
    void this.#tables.refresh();

    const { done, result, failure } = outcome;
    const isWhole = done === commands.length && !script.signal.aborted;
    if (isWhole) setToned(this.#notice, done === 1 && result ? "" : summary(outcome), "good");
    else setToned(this.#notice, done > 0 ? `Before it stopped, ${summary(outcome)}` : "", "warn");
    if (failure) this.#blame(failure.statement, failure.reason);
    if (isWhole && result) this.#view.open(result, this.#link);
    this.#arrange();
    return isWhole;
  }

  #remember(statements: readonly Statement[], choice: QueryLink): void {
    const [first, last] = [statements[0], statements.at(-1)];
    const q = this.#editor.text.slice(first?.start, last && last.start + last.text.length);
    if (!last || q === this.#link.q) return;
    const fragment = this.#setLink({ ...choice, q });
    history.pushState(null, "", fragment);
  }

  #setLink(link: QueryLink): string {
    const fragment = fragmentOf(link);
    this.#link = link;
    this.onLink?.(fragment);
    return fragment;
  }

  #watch(statement: Statement | undefined): void {
    if (!statement?.isQuery) return;
    this.#query = statement;
    this.#view.open(liveResult(this.#grid, statement.text), this.#link);
  }

  #follow({ status, reason, slice }: ResultState): void {
    if (status === "ended" && slice === NO_ROWS && this.#query) {
      this.#view.close();
      this.#blame(this.#query, reason ?? "the query failed");
    }
    this.#arrange();
  }

  #blame(statement: Statement, reason: string): void {
    const problem = readProblem(reason, statement);
    // The text may have been edited while the server was at work.
    const isInPlace = this.#editor.text.startsWith(statement.text, statement.start);
    this.#editor.showProblem(isInPlace ? problem : { message: sentence(problem.message) });
  }

  #sort(column: Column, index: number): void {
    if (!this.#query || this.#script) return;
    const name = quoteName(column.name) === column.name ? column.name : String(index + 1);
    const term = column.sort === "ascending" ? `${name} desc` : name;
    const sorted = withOrder(this.#query.text, term);
    const choice = this.#link;
    this.#replaceDraft(sorted);
    void this.#runStatements(splitScript(sorted), choice);
  }

  #arrange(): void {
    this.#welcome.hidden = !this.#view.element.hidden;
    // Unlike `disabled`, this leaves the focus where it is.
    setAttributes(this.#start, { "aria-disabled": this.#script && "true" });
    this.#stop.disabled = !this.#script && !this.#view.isRunning;
  }
}
