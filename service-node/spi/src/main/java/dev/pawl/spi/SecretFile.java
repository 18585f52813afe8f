package dev.pawl.spi;

/** A file that holds a private key, as a connection names it. No task may reach it. See {@link Host#find}. */
public record SecretFile(String path) {
    @Override
    public String toString() {
        return path;
    }
}
