// The API's messages as the JSON bridge writes them, as far as the monitor reads them. 64-bit numbers are strings.

/**
 * @typedef {{number: number, partition: number, node: string, status: string, startTime?: string, endTime?: string,
 *   error: string, logId: string}} Attempt
 * @typedef {{path: string, type: string, status: string, error: string, startTime?: string, endTime?: string,
 *   attempts: Attempt[], after: string[], waitingFor: string, rowsRead: string, rowsWritten: string,
 *   rowsCommitted: string, rowsRejected: string, rowsTotal: string, phase: string, checkpoint: string,
 *   lagMillis: string, sources: {name: string, rowsRead: string, rowsRejected: string}[],
 *   targets: {name: string, rowsCommitted: string, rowsRejected: string}[]}} Task
 * @typedef {{id: string, workflow: string, instance: string, status: string, startTime?: string, endTime?: string,
 *   error: string, tasks: Task[], parameters: Record<string, string>, variables: Record<string, string>,
 *   startedBy: string, folderVersion: number, recoverable: boolean, discarded: boolean, failovers: string[],
 *   failedTasks: number, rowsRejected: string,
 *   recoveries: string[], warnings: string[]}} Run
 * @typedef {{name: string, folderVersion: number, schedule: string, scheduleOn: boolean, nextFireTime?: string,
 *   concurrent: string, parameters: {name: string, type: string, defaultValue?: string, secret: boolean}[],
 *   tasks: Task[],
 *   lastRunId: string, lastStatus: string}} Workflow
 * @typedef {{name: string, master: boolean, address: string, connected: boolean, draining: boolean, slots: number,
 *   runningTasks: number, resources: string[], load: number, down: boolean, since?: string}} ClusterNode
 * @typedef {{connected: boolean, servers: {address: string, state: string}[]}} ZooKeeperState
 * @typedef {{nodes: ClusterNode[], mode: string, epoch: string, masterSince?: string, activeRuns: number,
 *   runningTasks: number, queuedTasks: number, service: string, domain: string, zookeeper: ZooKeeperState}} Cluster
 * @typedef {{name: string, grants: {role: string, folder: string}[]}} User
 * @typedef {{offset: string, line: string}} LogMatch
 *
 * @typedef {object} Answers
 * @property {User} WhoAmI
 * @property {Run} GetRun
 * @property {Run} StartRun
 * @property {Run} RecoverRun
 * @property {Run} StopRun
 * @property {Run} AbortRun
 * @property {Run} DiscardRun
 * @property {{steps: {path: string, status: string, action: string, reason: string}[]}} PlanRecovery
 * @property {{runs: Run[]}} ListRuns
 * @property {{workflows: Workflow[]}} ListWorkflows
 * @property {Workflow} GetWorkflow
 * @property {Workflow} SetSchedule
 * @property {{values: Record<string, string>}} GetVariables
 * @property {Cluster} GetCluster
 * @property {Cluster} SetMode
 * @property {Cluster} DrainNode
 * @property {Cluster} RemoveNode
 * @property {{text: string, offset: string, nextOffset: string, size: string}} ReadLog
 * @property {{matches: LogMatch[], nextOffset: string, size: string}} SearchLog
 * @property {{rejects: {place: string, reason: string, row: string}[], nextCursor: string}} ListRejects
 *
 * @typedef {import('preact').ComponentChildren} Children
 * @typedef {Record<string, string>} Query
 */

/** @typedef {{directories: string[], providers: string[]}} LoginChoices */

export {};
