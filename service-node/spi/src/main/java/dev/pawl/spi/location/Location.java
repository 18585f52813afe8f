package dev.pawl.spi.location;

import dev.pawl.spi.Addressed;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;

/** A kind of place where files are, such as an SFTP server. A file source or target names its connection. */
public interface Location extends Addressed {
    /**
     * One session's way to the files. It should connect when it is first used, and again after an {@link
     * dev.pawl.spi.Outage}.
     */
    FileTree open(Endpoint endpoint, Host host);
}
