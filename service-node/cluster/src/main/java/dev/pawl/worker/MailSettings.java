package dev.pawl.worker;

/**
 * The SMTP server that a node sends through.
 *
 * @param user empty for a server that wants no login
 */
public record MailSettings(String host, int port, Security security, String user, String password, String from) {
    /** With either kind of TLS, the server's certificate must be one that the JVM trusts, for that host. */
    public enum Security {
        NONE,
        STARTTLS,
        TLS
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
