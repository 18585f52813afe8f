package dev.pawl.session.wrapper;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.google.common.base.Ascii;
import com.google.common.io.Closer;
import dev.pawl.definition.Wrapping;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.Wrapper;
import dev.pawl.spi.format.ZipArchive;
import dev.pawl.spi.location.Glob;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/** The plain files that one stored file holds: itself, what is inside its wrappers, or the entries of a zip. */
public final class Contents implements Closeable {
    private static final int MOST_WRAPPERS = 4;
    private static final int BUFFER_BYTES = 64 << 10;

    private final SessionContext context;
    private final @Nullable String entry;
    private final PgpKeys keys;
    private final List<InputFile> files = new ArrayList<>();
    private final List<InnerFile> inner = new ArrayList<>();
    private final Closer opened = Closer.create();

    /** It reads nothing yet, unless there is a zip to look into. */
    public Contents(SessionContext context, InputFile stored, Wrapping wrapping, PgpKeys keys) throws IOException {
        this.context = context;
        this.entry = wrapping.entry();
        this.keys = keys;
        boolean listed = false;
        try {
            add(stored, wrapping.nameOf(stored.fileName().toString()), 0);
            listed = true;
        } finally {
            if (!listed) {
                close();
            }
        }
    }

    public List<InputFile> files() {
        return files;
    }

    /** Fails unless each checksum and signature on the way to one of the files holds, however little of it was read. */
    public void requireWhole(InputFile file) throws IOException {
        if (file instanceof InnerFile wrapped) {
            wrapped.check(Long.MAX_VALUE);
            wrapped.release();
        }
    }

    /** As {@link #requireWhole}, but gives up on a large file: its session fails anyway, and should not wait for it. */
    public void lookForDamage(InputFile file) throws IOException {
        if (file instanceof InnerFile wrapped) {
            wrapped.check(256L << 20);
        }
    }

    @Override
    public void close() throws IOException {
        try (opened) {
            for (InnerFile file : inner) {
                file.release();
            }
        }
    }

    private void add(InputFile file, FileName name, int depth) throws IOException {
        if (name.wrappers().isEmpty()) {
            files.add(file);
            return;
        }
        if (depth == MOST_WRAPPERS) {
            throw new SessionException(
                    file.name() + " has more than the limit of " + MOST_WRAPPERS + " wrappers, one inside the other");
        }
        Wrapper wrapper = name.wrappers().get(0);
        if (wrapper == Wrapper.ZIP && file.size() > 0) {
            addEntries(file, name.inner(), depth);
        } else {
            add(inside(file, wrapper, file.name(), name.inner(), () -> unwrap(wrapper, file)), name.inner(), depth + 1);
        }
    }

    private void addEntries(InputFile file, FileName outside, int depth) throws IOException {
        ZipArchive zip = opened.register(new ZipArchive(file, "zip file"));
        List<String> all = zip.names().stream()
                .filter(each -> !each.matches("(?s)(.*/)?(__MACOSX/|\\.[^./]).*"))
                .sorted()
                .toList();
        List<String> chosen = entry == null
                ? all
                : all.stream()
                        .filter(each -> matches(each.toLowerCase(Locale.ROOT), entry.toLowerCase(Locale.ROOT)))
                        .toList();
        if (chosen.isEmpty() || (entry == null && chosen.size() > 1)) {
            throw new SessionException(
                    all.isEmpty()
                            ? file.name() + " holds no file"
                            : "%s holds %s; say which to read, as in entry: \"*.csv\""
                                    .formatted(file.name(), Ascii.truncate(String.join(", ", all), 500, "...")));
        }
        for (String each : chosen) {
            FileName own = new FileName(each);
            FileName name = own.wrappers().isEmpty()
                            && context.connectors().namedFormat(own).isEmpty()
                            && !outside.extension().isEmpty()
                    ? outside
                    : own;
            add(inside(file, Wrapper.ZIP, file.name() + "/" + each, name, () -> zip.open(each)), name, depth + 1);
        }
    }

    /** A pattern with no directory matches in any. */
    private static boolean matches(String name, String pattern) {
        Glob glob = Glob.of(pattern);
        String compared = pattern.contains("/") ? name : name.substring(name.lastIndexOf('/') + 1);
        return compared.equals(pattern)
                || (!glob.below().isEmpty() && glob.matcher().test(compared));
    }

    private InnerFile inside(InputFile outer, Wrapper wrapper, String shown, FileName name, InnerFile.Opener opener) {
        InnerFile file = new InnerFile(context, outer, wrapper, shown, name, opener);
        inner.add(file);
        return file;
    }

    private InputStream unwrap(Wrapper wrapper, InputFile file) throws IOException {
        InputStream raw = opened.register(new BufferedInputStream(file.open(), BUFFER_BYTES));
        return switch (wrapper) {
            // Java's own gzip takes a file that is cut in the header of a later member for a whole one.
            case GZIP ->
                GzipCompressorInputStream.builder()
                        .setInputStream(raw)
                        .setDecompressConcatenated(true)
                        .get();
            case BZIP2 -> new BZip2CompressorInputStream(raw, true);
            case ZSTD -> new ZstdInputStreamNoFinalizer(raw);
            case PGP -> new PgpInput(raw, file.name(), keys, context);
            case ZIP -> throw new IllegalArgumentException("a zip has entries");
        };
    }
}
