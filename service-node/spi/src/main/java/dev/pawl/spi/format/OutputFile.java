package dev.pawl.spi.format;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** A file to write, which nobody sees until it is whole. Use one of its methods, once. */
public interface OutputFile {
    /** It compresses and encrypts, if the target asks for that. */
    OutputStream open() throws IOException;

    /** The file of this host that is to hold the bytes, for a library that needs one. */
    Path local() throws IOException;
}
