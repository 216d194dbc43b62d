import { isolated } from "../errors.js";
import type { Input } from "../values/value.js";
import type { Event } from "./events.js";
import type { ListenOptions, Session, Subscription } from "./session.js";

export function listen(
  session: Session,
  query: string,
  parameters: readonly Input[],
  onFrame: (events: readonly Event[]) => void,
  options: ListenOptions,
): Subscription {
  let frame: Event[] = [];
  const { modify, cancel } = session.subscribe(query, parameters, options, {
    take: (events) => {
      frame = events;
    },
    announce: () => {
      const events = frame;
      frame = [];
      isolated(() => {
        onFrame(events);
      });
    },
  });
  return { modify, cancel };
}
