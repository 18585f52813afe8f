/** The fault campaign: a cluster on three hosts, under a steady load and seeded faults, held to its six promises. */
package dev.pawl.campaign;
