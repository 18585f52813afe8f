package dev.pawl.harness;

import java.nio.file.Path;

/** A server's certificate for this machine, which is its own authority. */
public final class SelfSigned {
    private SelfSigned() {}

    /**
     * Writes NAME.key, NAME.crt, and NAME.pem with both.
     *
     * @param host DNS:localhost or IP:127.0.0.1
     */
    public static void write(Path directory, String name, String host) {
        Command.of(
                        "sh",
                        "-c",
                        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$0 -addext"
                                + " subjectAltName=$1 -keyout $0.key -out $0.crt && cat $0.crt"
                                + " $0.key > $0.pem",
                        name,
                        host)
                .in(directory)
                .run()
                .succeeded();
    }
}
