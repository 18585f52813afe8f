/** Files on SFTP servers. */
@NullMarked
package dev.pawl.connectors.sftp;

import org.jspecify.annotations.NullMarked;
