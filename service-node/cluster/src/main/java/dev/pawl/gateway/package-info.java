/**
 * A node's front door: gRPC, HTTP and the monitor. It finds out who calls, checks their role, and passes the call to
 * the master, wherever that is. Logs, rejects, users and the audit trail it serves from shared storage. It knows no
 * rule of workflows, and never repeats a call.
 */
@NullMarked
package dev.pawl.gateway;

import org.jspecify.annotations.NullMarked;
