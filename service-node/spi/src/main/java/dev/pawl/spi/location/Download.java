package dev.pawl.spi.location;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Function;
import org.apache.commons.io.input.ProxyInputStream;

/** A file's bytes as a server sends them, whose failures the connector gives their meaning. */
public final class Download extends ProxyInputStream {
    private final Function<IOException, RuntimeException> failure;
    private final Closeable ending;

    /**
     *
     * @param failure says what a failure of the stream means
     * @param ending lets go of the stream, also half way
     */
    public Download(InputStream bytes, Function<IOException, RuntimeException> failure, Closeable ending) {
        super(bytes);

        this.failure = failure;
        this.ending = ending;
    }

    @Override
    protected void handleIOException(IOException e) {
        throw failure.apply(e);
    }

    @Override
    public void close() throws IOException {
        ending.close();
    }
}
