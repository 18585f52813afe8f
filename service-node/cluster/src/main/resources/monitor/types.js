// The API's messages as the JSON bridge writes them, as far as the monitor reads them. 64-bit numbers are strings.

/**
 * @typedef {{number: number, partition: number, node: string, status: string, startTime?: string, endTime?: string,
 *   error: string, logId: string}} Attempt
 * @typedef {{kind: string, name: string, millis: string, rows?: string, usualMillis?: string, usualRows?: string,
 *   within: string}} Timing
 * @typedef {{startTime?: string, endTime?: string}} Span
 * @typedef {{from: string, status: string, when: string}} TaskLink
 * @typedef {{path: string, type: string, status: string, error: string, startTime?: string, endTime?: string,
 *   attempts: Attempt[], after: string[], links: TaskLink[], joinsAny: boolean, waitingFor: string, rowsRead: string,
 *   rowsWritten: string, rowsCommitted: string, rowsRejected: string, rowsTotal: string, phase: string,
 *   checkpoint: string, lagMillis: string, sources: {name: string, rowsRead: string, rowsRejected: string}[],
 *   targets: {name: string, rowsCommitted: string, rowsRejected: string}[], item: string, calledRun: string,
 *   otherWorkflow: string, description: string, writtenPath: string, skipped: boolean, caught: boolean,
 *   canSkip: boolean, canRestart: boolean, workingMillis: string, usualMillis: string, pauses: Span[]}} Task
 * @typedef {{time: string, by: string, earlierVersion: number, skipTasks: string[],
 *   restartTasks: string[], values: {name: string, task: string, before: string, after: string}[],
 *   force: boolean}} RecoveryRecord
 * @typedef {{id: string, workflow: string, instance: string, status: string, startTime?: string, endTime?: string,
 *   error: string, tasks: Task[], parameters: Record<string, string>, variables: Record<string, string>,
 *   inputs: {name: string, value?: string, task: string, secret: boolean}[], startedBy: string, folderVersion: number,
 *   recoverable: boolean, discarded: boolean, failovers: string[], failedTasks: number, rowsRejected: string,
 *   recoveries: string[], recoveryRecords: RecoveryRecord[], warnings: string[], causes: string[],
 *   workingMillis: string, runDate: string, calledBy: string, backfill: string, onlyTask: string, fromTask: string,
 *   service: string, pauses: Span[]}} Run
 * @typedef {{name: string, description: string, folderVersion: number, schedule: string, scheduleOn: boolean,
 *   nextFireTime?: string, scheduleHeld: string, scheduleHeldBy: string, schedulePaused: boolean, concurrent: string,
 *   parameters: {name: string, type: string, defaultValue?: string, secret: boolean, description: string}[],
 *   tasks: Task[], lastRunId: string, lastStatus: string, today: string}} Workflow
 * @typedef {{name: string, type: string, value?: string, origin: string, task: string, secret: boolean,
 *   variable: boolean, missing: boolean, description: string}} PlannedValue
 * @typedef {{workflow: string, folderVersion: number, values: PlannedValue[], recovers: string, warnings: string[],
 *   digest: string}} StartPlan
 * @typedef {{path: string, status: string, action: string, reason: string, outdated: boolean,
 *   restartRepeats: string[]}} PlanStep
 * @typedef {{steps: PlanStep[], summary: string, warnings: string[], risks: string[], values: PlannedValue[],
 *   digest: string}} RecoveryPlan
 * @typedef {{id: string, kind: string, name: string, detail: string, data: string, texts: {key: string, sql: string}[],
 *   reads: string[], timing?: Timing, rowsRejected: string, rowsPassed?: string}} Part
 * @typedef {{id: string, from: string, to: string, status: string, error: string, total: number, succeeded: number,
 *   skipped: number, startedBy: string, waitingFor: string}} Backfill
 * @typedef {{version: number, deployedBy: string, deployTime?: string, rollbackTo: number}} Version
 * @typedef {{version: number, deployed: boolean, faults: {file: string, line: number, message: string,
 *   warning: boolean}[], changes: {kind: string, name: string, key: string, before: string, after: string}[]}} Deployment
 * @typedef {{workflow: string, task: string, data: string, connection: string, distance: number}} DataUse
 * @typedef {{name: string, size: number, taken: number, waiting: number, holders: string[]}} Pool
 * @typedef {{name: string, master: boolean, address: string, connected: boolean, draining: boolean, slots: number,
 *   runningTasks: number, resources: string[], load: number, down: boolean, since?: string}} ClusterNode
 * @typedef {{connected: boolean, servers: {address: string, state: string}[]}} ZooKeeperState
 * @typedef {{nodes: ClusterNode[], mode: string, epoch: string, masterSince?: string, activeRuns: number,
 *   runningTasks: number, queuedTasks: number, service: string, domain: string, zookeeper: ZooKeeperState}} Cluster
 * @typedef {{name: string, grants: {role: string, folder: string}[]}} User
 * @typedef {{offset: string, line: string}} LogMatch
 * @typedef {{text: string, offset: string, nextOffset: string, size: string}} LogPage
 *
 * @typedef {object} Answers
 * @property {User} WhoAmI
 * @property {Run} GetRun
 * @property {Run} StartRun
 * @property {Run} RecoverRun
 * @property {Run} StopRun
 * @property {Run} AbortRun
 * @property {Run} DiscardRun
 * @property {StartPlan} PlanStart
 * @property {RecoveryPlan} PlanRecovery
 * @property {{runs: Run[]}} ListRuns
 * @property {{workflows: Workflow[], total: number, folders: string[]}} ListWorkflows
 * @property {Workflow} GetWorkflow
 * @property {Workflow} SetSchedule
 * @property {{values: Record<string, string>}} GetVariables
 * @property {{values: Record<string, string>}} SetVariables
 * @property {{parts: Part[], folderVersion: number}} GetMapping
 * @property {Backfill} StartBackfill
 * @property {Backfill} StopBackfill
 * @property {Backfill} ContinueBackfill
 * @property {{backfills: Backfill[]}} ListBackfills
 * @property {{versions: Version[]}} ListVersions
 * @property {{files: {name: string, change: string, diff: string}[]}} DiffVersions
 * @property {Deployment} Rollback
 * @property {{writers: DataUse[], readers: DataUse[], upstream: DataUse[], downstream: DataUse[]}} GetLineage
 * @property {{pools: Pool[]}} ListPools
 * @property {{pools: Pool[]}} SetPool
 * @property {{items: {runId: string, workflow: string, task: string, partition: number, waitingFor: string,
 *   since?: string}[], total: number}} ListQueue
 * @property {Cluster} GetCluster
 * @property {Cluster} SetMode
 * @property {Cluster} DrainNode
 * @property {Cluster} RemoveNode
 * @property {LogPage} ReadLog
 * @property {{matches: LogMatch[], nextOffset: string, size: string}} SearchLog
 * @property {{rejects: {by: string, place: string, reason: string, row: string}[], nextCursor: string}} ListRejects
 *
 * @typedef {import('preact').ComponentChildren} Children
 * @typedef {Record<string, string>} Query
 * @typedef {<M extends keyof Answers>(method: M, request: object) => Promise<Answers[M]>} Send
 */

/** @typedef {{directories: string[], providers: string[]}} LoginChoices */

export {};
