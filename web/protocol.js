// The types of what the server sends. Times are the server's, in seconds; text positions count code points.

/**
 * @typedef {object} Agent
 * @property {string} id
 * @property {string} label
 * @property {number} seat
 * @property {"listening" | "thinking" | "busy" | "working" | "waiting" | "resting" | "stopped"} state
 * @property {number} waiting The person's turns that it has not read.
 */

/** @typedef {Pick<Agent, "id" | "label" | "seat">} Member */

/**
 * @typedef {object} Board
 * @property {string} doing
 * @property {string[]} open
 * @property {string[]} done
 * @property {{q: string, a: string}[]} faq
 * @property {string} emoji
 * @property {number} at
 */

/**
 * @typedef {object} Card
 * @property {number} seq
 * @property {string} agent
 * @property {string} label
 * @property {"text" | "code" | "link" | "image"} kind
 * @property {string} title
 * @property {string} text
 * @property {string | null} image
 * @property {number} at
 */

/**
 * @typedef {object} Decision
 * @property {string} id
 * @property {number} number
 * @property {string} agent
 * @property {string} label
 * @property {string} question
 * @property {string[]} options None means yes (0) or no (1).
 * @property {number | null} recommend
 * @property {"open" | "answered" | "withdrawn"} state
 * @property {number | null} choice
 * @property {"tap" | "voice" | "typed" | null} by
 */

/**
 * @typedef {object} Permission
 * @property {number} id
 * @property {string} label
 * @property {string} tool
 * @property {string} folder
 * @property {[string, string][]} fields The tool's whole input, as names and texts.
 * @property {number} expires_at
 * @property {boolean} by_voice Whether speech can grant it.
 * @property {"allowed" | "denied" | null} heard What a spoken word will decide, unless the person goes on.
 * @property {number} behind How many more wait.
 */

/**
 * @typedef {{type: "permission_asked", agent: string, tool: string}
 *   | {type: "permission_closed", outcome: "allowed" | "denied" | "expired" | "withdrawn", by: string | null, text: string}
 * } PermissionEvent
 */

/** @typedef {"pause" | "recognition" | "patience" | "agent" | "synthesis" | "queue"} Stage */

/**
 * @typedef {object} State
 * @property {boolean} home
 * @property {number | null} visit Another number each time that the home call ends. Null until the server has spoken.
 * @property {string} lang
 * @property {string[]} langs
 * @property {string | null} connection The one that carries the person's audio.
 * @property {string | null} hearing The person's words so far, while they speak.
 * @property {number} failed_hearings
 * @property {boolean} storing
 * @property {boolean} recording
 * @property {{terms: string[], fixed: string[], lasting: boolean}} vocabulary The fixed ones are the setting's.
 * @property {{state: "downloading" | "preparing" | "failed", percent: number} | null} upgrade Of the recogniser.
 * @property {string} agent_link
 * @property {string} voicebot
 * @property {boolean} conversing The voicebot answers here whenever the person is in the call.
 * @property {boolean} replying It is writing or speaking a reply.
 * @property {boolean} small_model
 * @property {boolean} paused
 * @property {{url: string, saves: number, refused: string} | null} stage
 * @property {{seq: number, agent: string, spoken_chars: number} | null} speaking
 * @property {Agent[]} agents
 * @property {Member[]} departed Those who have left a board or a feed behind.
 * @property {Record<string, Board>} boards
 * @property {Record<string, {text: string, at: number}[]>} feeds
 * @property {Card[]} cards
 * @property {Decision[]} decisions
 * @property {string | null} pinned The decision that was last read aloud, which a spoken answer goes to.
 * @property {{deaf: boolean, thinking: boolean, names_only: boolean}} attention
 * @property {{speed: number, voice: number, everyone: boolean}} preferred
 * @property {boolean} knows_voice
 * @property {{id: number, at: number, text: string}[]} asides Words that were not taken as a turn.
 * @property {boolean} behind Recognition keeps the person waiting.
 * @property {number} faint How often speech has been too faint.
 * @property {Permission | null} permission
 * @property {{reason: "news" | "done" | "blocked", label: string, at: number} | null} ring The last, while they are away.
 * @property {{name: "cards" | "board" | "log" | "decisions" | "none", seq: number} | null} panel
 * @property {{total_ms: number, stages_ms: Partial<Record<Stage, number>>} | null} latency
 */

/** @typedef {{number: number, choice: number, option: string | null}} Decided */

/**
 * Its `seq` is its place in the log, or that of the say that it is about.
 * @typedef {{at: number, seq: number} & (
 *   | {type: "turn", text: string, continues: boolean, by: string, addressed_to: string[], decided?: Decided,
 *       incomplete?: boolean, learned?: string[], takenBack?: boolean}
 *   | {type: "scratched", turn: number}
 *   | {type: "corrected", turn: number, text: string, learned: string[], reopened: boolean}
 *   | {type: "joined", agent: string, label: string, seat: number}
 *   | {type: "left", agent: string}
 *   | {type: "say", agent: string, text: string, kind: string}
 *   | {type: "reworded", text: string}
 *   | {type: "say_moved", state: string, spoken_chars: number}
 *   | {type: "tapped", number: number, question: string, options: string[], choice: number}
 *   | PermissionEvent
 *   | {type: "reset"}
 *   | {type: "forgot", through: number}
 *   | {type: "ended", unread: number[]})} CallEvent
 */

/**
 * @typedef {object} Message
 * @property {number} now
 * @property {boolean} caught_up
 * @property {number} through How far the log has been sent. The next socket can go on from there.
 * @property {boolean} [resumed] In a socket's first message: whether it does go on from there.
 * @property {CallEvent[]} [preview] During a long replay, the newest events. They come again in their turn.
 * @property {Partial<State>} state The keys that changed.
 * @property {CallEvent[]} events
 * @property {unknown[]} posts For the stage.
 */

export {};
