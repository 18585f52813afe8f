/** What tests against real processes share: other programs, the launchers, and a cluster to kill and freeze. */
package dev.pawl.harness;
