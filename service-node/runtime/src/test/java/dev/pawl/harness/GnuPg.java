package dev.pawl.harness;

import dev.pawl.storage.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * GnuPG with keys of its own: "us", with a passphrase; "partner"; and "stranger". Each is exported as NAME.key and
 * NAME.pub.
 */
public final class GnuPg {
    private static final String PASSPHRASE = "open sesame";
    private static GnuPg shared;

    public final Path home = Command.unchecked(() -> Files.createTempDirectory("pawl-gpg-"));

    private GnuPg() {
        Programs.need("gpg");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            Command.of("gpgconf", "--homedir", home, "--kill", "all").run();
            Command.perform(() -> DurableFiles.deleteTree(home));
        }));
        Command.perform(() -> Files.writeString(home.resolve("passphrase"), PASSPHRASE));
        Command.perform(() -> Files.writeString(home.resolve("gpg-agent.conf"), "s2k-count 65536\n"));
        for (String name : List.of("us", "partner", "stranger")) {
            run(
                    "--passphrase",
                    name.equals("us") ? PASSPHRASE : "",
                    "--quick-generate-key",
                    "<" + name + "@example.com>",
                    name.equals("partner") ? "default" : "future-default",
                    "default",
                    "never");
            run("--armor", "-o", home.resolve(name + ".pub"), "--export", name + "@");
            run("-o", home.resolve(name + ".key"), "--export-secret-keys", name + "@");
        }
    }

    public static synchronized GnuPg shared() {
        shared = shared == null ? new GnuPg() : shared;
        return shared;
    }

    /** For a source that the partner has encrypted to us, and signed. */
    public String reading() {
        return "pgp: {key-file: %s/us.key, password-file: %1$s/passphrase, signed-by: %1$s/partner.pub}"
                .formatted(home);
    }

    /** Does that. */
    public void send(Path plain, Path to, Object... options) {
        run(List.of(options), "-r", "us@", "-u", "partner@", "-o", to, "--sign", "--encrypt", plain);
    }

    public Command.Outcome run(Object... words) {
        return Command.of(
                        "gpg",
                        "--homedir",
                        home,
                        "--batch",
                        "--yes",
                        "--auto-key-locate",
                        "local",
                        "--pinentry-mode",
                        "loopback",
                        "--passphrase",
                        PASSPHRASE,
                        List.of(words))
                .run()
                .succeeded();
    }
}
