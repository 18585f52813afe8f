package dev.pawl.spi.registry;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import dev.pawl.spi.Addressed;
import dev.pawl.spi.Connector;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Key;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.location.Location;
import dev.pawl.spi.stream.Stream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.zip.ZipException;

/** The connectors that a process has, and the keys that they declare. */
public final class Connectors {
    /** The dialect of a database that no connector knows. */
    public static final String STANDARD = "standard";

    private static final Supplier<Connectors> BUILT_IN =
            Suppliers.memoize(() -> load(Connectors.class.getClassLoader()));

    private final ClassLoader loader;
    private final List<Connector> all;
    private final List<Format> formats;
    private final List<Key<?>> fileKeys;
    private final List<Key<?>> columnKeys;
    private final List<Key<?>> addressKeys;
    private final List<Key<?>> connectionKeys;

    /** @throws IllegalArgumentException if they contradict each other */
    public Connectors(ClassLoader loader, List<Connector> all) {
        this.loader = loader;
        this.all = all;
        formats = ofKind(Format.class);
        requireOnce("the name", all, connector -> List.of(connector.name()));
        requireOnce("the extension", formats, Format::extensions);
        fileKeys = joined(formats, format -> Iterables.concat(format.sourceKeys(), StyleKeys.ALL, format.targetKeys()));
        columnKeys = joined(formats, Format::columnKeys);
        addressKeys = joined(ofKind(Addressed.class), Addressed::addressKeys);
        connectionKeys = joined(ofKind(Addressed.class), Addressed::connectionKeys);
    }

    /** Those on the class path. */
    public static Connectors builtIn() {
        return BUILT_IN.get();
    }

    /**
     * Those, and the ones in the jars of a drivers directory.
     *
     * @throws IOException also if one cannot be loaded; the message is for users
     */
    public static Connectors withJarsIn(Optional<Path> directory) throws IOException {
        List<URL> jars = new ArrayList<>();
        if (directory.filter(Files::isDirectory).isPresent()) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(directory.get(), "*.jar")) {
                for (Path file : ImmutableSortedSet.copyOf(files)) {
                    try (JarFile whole = new JarFile(file.toFile())) {
                        jars.add(file.toUri().toURL());
                    } catch (ZipException e) {
                        throw new IOException(file + " is not a whole jar: " + e.getMessage(), e);
                    }
                }
            }
        }
        try {
            return jars.isEmpty()
                    ? builtIn()
                    : load(new URLClassLoader(jars.toArray(URL[]::new), Connectors.class.getClassLoader()));
        } catch (ServiceConfigurationError | LinkageError | IllegalArgumentException e) {
            throw new IOException(
                    "a connector in " + directory.orElseThrow() + " cannot be used: " + e.getMessage()
                            + (e.getCause() == null ? "" : " (" + e.getCause() + ")"),
                    e);
        }
    }

    /** Finds their classes, and those of the drivers beside them. */
    public ClassLoader loader() {
        return loader;
    }

    public <T extends Connector> List<T> ofKind(Class<T> kind) {
        return all.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    public List<Format> formats() {
        return formats;
    }

    /** Those that some format takes in a source or a target. */
    public List<Key<?>> fileKeys() {
        return fileKeys;
    }

    public List<Key<?>> kindKeys() {
        return joined(formats, Format::kindKeys);
    }

    public List<Key<?>> columnKeys() {
        return columnKeys;
    }

    /** Those that say what a connection leads to, but for a database's URL. */
    public List<Key<?>> addressKeys() {
        return addressKeys;
    }

    public List<Key<?>> connectionKeys() {
        return connectionKeys;
    }

    /** The format that a file's extension stands for. */
    public Optional<Format> namedFormat(FileName name) {
        return formats.stream()
                .filter(format -> format.extensions().contains(name.extension()))
                .findFirst();
    }

    /** The layout's format, or else the name's, or else the default one. */
    public Format format(FileName name, Layout layout) {
        return (layout.format() == null
                        ? namedFormat(name)
                                .or(() -> formats.stream()
                                        .filter(Format::isDefault)
                                        .findFirst())
                        : formats.stream()
                                .filter(format -> format.name().equals(layout.format()))
                                .findFirst())
                .orElseThrow(() -> new SessionException("this node has no format " + layout.format()));
    }

    public Optional<Stream> stream(Endpoint endpoint) {
        return addressed(Stream.class, endpoint);
    }

    public Optional<Addressed> connector(Endpoint endpoint) {
        return addressed(Addressed.class, endpoint);
    }

    public Optional<Location> location(Endpoint endpoint) {
        return addressed(Location.class, endpoint);
    }

    /** By the word after {@code jdbc:} in its URLs. */
    public Optional<DatabaseKind> database(String scheme) {
        return ofKind(DatabaseKind.class).stream()
                .filter(kind -> kind.schemes().contains(scheme))
                .findFirst();
    }

    public Dialect dialect(String scheme) {
        return database(scheme).map(DatabaseKind::dialect).orElseGet(Dialect::new);
    }

    public Dialect dialect(Endpoint endpoint) {
        return dialect(Objects.requireNonNullElse(endpoint.dialect(), endpoint.scheme()));
    }

    /** What a connection's {@code dialect} may be. */
    public List<String> dialectNames() {
        List<String> names = new ArrayList<>(List.of(STANDARD));
        ofKind(DatabaseKind.class).stream()
                .filter(DatabaseKind::hasImitators)
                .forEach(kind -> names.add(kind.schemes().get(0)));
        return names;
    }

    private static Connectors load(ClassLoader loader) {
        return new Connectors(loader, ImmutableList.copyOf(ServiceLoader.load(Connector.class, loader)));
    }

    private <T extends Addressed> Optional<T> addressed(Class<T> kind, Endpoint endpoint) {
        return ofKind(kind).stream()
                .filter(each ->
                        each.addressKeys().stream().anyMatch(key -> key.name().equals(endpoint.addressKey())))
                .findFirst();
    }

    /** A name has one meaning, since a file's keys are read before its format is known. */
    private static <T> List<Key<?>> joined(List<T> connectors, Function<T, Iterable<? extends Key<?>>> keys) {
        Set<Key<?>> joined = new LinkedHashSet<>();
        connectors.forEach(connector -> Iterables.addAll(joined, keys.apply(connector)));
        Set<Key<?>> counted = new HashSet<>();
        requireOnce(
                "the key",
                connectors,
                connector -> Streams.stream(keys.apply(connector))
                        .filter(counted::add)
                        .map(Key::name)
                        .toList());
        return List.copyOf(joined);
    }

    private static <T> void requireOnce(String what, List<T> connectors, Function<T, List<String>> names) {
        Map<String, String> owners = new HashMap<>();
        for (T connector : connectors) {
            String owner = connector.getClass().getName();
            for (String name : names.apply(connector)) {
                if (!name.matches("[a-z0-9][a-z0-9_-]*")) {
                    throw new IllegalArgumentException("%s declares %s \"%s\", which must be in lower case, with no dot"
                            .formatted(owner, what, name));
                }
                String other = owners.put(name, owner);
                if (other != null) {
                    throw new IllegalArgumentException(
                            "%s and %s both declare %s %s".formatted(other, owner, what, name));
                }
            }
        }
    }
}
