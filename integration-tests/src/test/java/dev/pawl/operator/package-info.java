/** What operators and schedulers touch, on real processes: pawl, pmcmd, the HTTP API, the monitor and metrics. */
package dev.pawl.operator;
