/** What each role can reach, on real clusters with several OS users. */
package dev.pawl.roles;
