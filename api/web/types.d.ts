// What the API answers, as doc/http.md and doc/http-state.md describe it, and what a view is given.

type Child = Node | string | number | false | null | undefined | Child[];
type Params = Record<string, string | number | string[] | undefined>;

/** A view's parameters. By default each counts once, with any value. */
type Takes = Record<string, { repeats?: boolean; accepts?: (value: string, params: URLSearchParams) => boolean }>;

interface Page {
    root: HTMLElement;
    /** Only those that the view takes. */
    params: URLSearchParams;
    /** Ends when the user leaves the view. */
    signal: AbortSignal;
}

interface Caller { name: string; role: string }

interface LogRecord {
    time: string; message?: string; host?: string; cname?: string; program?: string; pid?: string;
    severity?: string; facility?: string; source?: string; type?: string; job?: string; count?: number;
    received?: string; origin?: string; trusted?: boolean; msgid?: string; fields?: Record<string, string>;
    context?: boolean;
}

interface TailLine extends Partial<LogRecord> { cursor?: string; gap?: string; warning?: string }

interface Group { count: number; first: string; last: string; nodes?: string; [key: string]: string | number | undefined }

interface Bar { time: string; [severity: string]: string | number }
interface Histogram { count: number; since: string; until: string; step_ms: number; bars: Bar[] }

interface Opinion { state: string; source?: string; reason?: string; since?: string; set_by?: string }
interface NodeSummary extends Opinion { count: number; nodes: string }
interface Reading { name: string; value: number; unit?: string; time: string; anomaly?: unknown }

interface ClusterNode extends Opinion {
    name: string; cname?: string; nid?: number; type?: string; aliases?: string[];
    cabinet?: string; chassis?: string; slot?: string;
    opinions?: Opinion[]; jobs?: string[]; attrs?: Record<string, string>; readings?: Reading[];
}

interface NodeChange {
    time: string; name: string; kind: string; source?: string; opinion?: string; state?: string; previous?: string;
    reason?: string; note?: string; set_by?: string; evidence?: string;
}

interface Job {
    id: string; step?: string; array_id?: string; name?: string; user?: string; account?: string; partition?: string;
    scheduler?: string; cluster?: string; reservation?: string; state?: string; exit_code?: number; signal?: number;
    submit?: string; start?: string; end?: string; end_unknown?: boolean;
    nodes?: string; node_count?: number; exec_host?: string; apid?: string; batch_id?: string;
}

interface JobEvent extends LogRecord { kind: string; nodes?: string; last?: string; first_failure?: boolean }
interface PostMortem extends Job { events: JobEvent[]; first_failure?: JobEvent; left_out?: number }

interface Status {
    version: string; started: string; problems: string[];
    intake: Record<string, number>;
    journal: Record<string, number>;
    query: Record<string, number>;
    store?: { connected: boolean; lag_records: number; lag_seconds: number; bytes: number; days: number };
    relay?: { lag_records: number };
    inputs: { type: string; address?: string; connections?: number; received?: number; dropped?: number }[];
    relays: { name: string; received: number; lag_records: number; silent_seconds: number }[];
}
