import { connect, type ConnectionState, type Grid } from "./data/client";
import { nodesPage } from "./pages/nodes-page";
import type { Page } from "./pages/page";
import { SubscriptionsPage } from "./pages/subscriptions-page";
import { QueryPage } from "./query/query-page";
import type { PageName, QueryLink } from "./route";

// As fast as anyone reads. The server merges the changes in between.
const FRAMES_PER_SECOND = 10;

/** The pages under one token. Closing it leaves nothing on the screen that the token could see. */
export class Workspace {
  readonly query: QueryPage;
  readonly #grid: Grid;
  readonly #main: HTMLElement;
  #report: Page | undefined;
  #isOpen = true;

  constructor(
    main: HTMLElement,
    token: string | undefined,
    onConnection: (state: ConnectionState) => void,
  ) {
    this.#main = main;
    this.#grid = connect(new URL(".", location.href).href, {
      token,
      onConnection: (state) => {
        if (!this.#isOpen) return;
        if (!state.connected) this.#report?.markStale(state.error.message);
        onConnection(state);
      },
    });
    this.#grid.setMaxRate(FRAMES_PER_SECOND);
    this.query = new QueryPage(this.#grid);
    main.replaceChildren(this.query.element);
  }

  /** The query goes on behind the other pages. */
  show(page: PageName, link: QueryLink): void {
    this.#closeReport();
    this.query.element.hidden = page !== "query";
    if (page === "query") {
      this.query.follow(link);
      return;
    }
    this.#report = page === "nodes" ? nodesPage(this.#grid) : new SubscriptionsPage(this.#grid);
    this.#main.append(this.#report.element);
  }

  close(): void {
    this.#isOpen = false;
    this.#closeReport();
    this.query.close();
    this.#grid.close();
    this.#main.replaceChildren();
  }

  #closeReport(): void {
    this.#report?.close();
    this.#report?.element.remove();
    this.#report = undefined;
  }
}
