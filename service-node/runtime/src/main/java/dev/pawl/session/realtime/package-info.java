/**
 * Sessions that never end: queues and change capture. Rows go through the session's mapping a micro-batch at a time,
 * and each commit holds the state to go on from, so the source is only ever told what the targets already hold.
 */
package dev.pawl.session.realtime;
