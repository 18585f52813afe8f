package dev.pawl.powercenter.export;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The objects of all the exports, by folder and name, so that one file may use what another defines. */
public final class Repository {
    private static final int MAX_SHORTCUTS = 8;

    /** One folder as one file has it. */
    public record Origin(Repository repository, Path file, String repositoryName, String folder) {
        /** The object that this name means here, through any shortcut. */
        public Found find(String tag, String name) {
            return find(tag, name, "");
        }

        public Element findIfThere(String tag, String name) {
            return repository
                    .nearest(this, key(folder, tag, name), "")
                    .map(Found::element)
                    .orElse(Element.NONE);
        }

        /** @param database tells apart sources of one name */
        Found find(String tag, String name, String database) {
            return repository.find(this, folder, tag, name, database, 0);
        }
    }

    /** An object, and where the names in it are looked up. */
    public record Found(Element element, Origin origin) {
        public String name() {
            return element.name();
        }
    }

    private final Map<String, List<Found>> byName = new HashMap<>();
    private final Map<String, List<Found>> byFolder = new LinkedHashMap<>();
    private final Map<Element, Element> firstCopies = new IdentityHashMap<>();

    public void add(Path file, Element export) {
        for (Element repository : export.all("REPOSITORY")) {
            for (Element folder : repository.all("FOLDER")) {
                Origin origin = new Origin(this, file, repository.name(), folder.name());
                for (Element object : folder.children()) {
                    Found found = new Found(object, origin);
                    List<Found> namesakes = byName.computeIfAbsent(
                            key(folder.name(), object.tag(), object.name()), key -> new ArrayList<>());
                    long digest = namesakes.isEmpty() ? 0 : object.digest();
                    namesakes.stream()
                            .map(Found::element)
                            .filter(other -> !firstCopies.containsKey(other) && other.digest() == digest)
                            .findFirst()
                            .ifPresent(first -> firstCopies.put(object, first));
                    namesakes.add(found);
                    byFolder.computeIfAbsent(folder.name(), name -> new ArrayList<>())
                            .add(found);
                }
            }
        }
    }

    public Set<String> folders() {
        return byFolder.keySet();
    }

    /** A folder's objects of one kind. One that several files hold alike is listed once. */
    public List<Found> distinct(String folder, String tag) {
        return byFolder.getOrDefault(folder, List.of()).stream()
                .filter(found -> found.element().tag().equals(tag) && !firstCopies.containsKey(found.element()))
                .toList();
    }

    /** The copy of this object that {@link #distinct} lists. */
    public Element original(Element object) {
        return firstCopies.getOrDefault(object, object);
    }

    private Found find(Origin from, String folder, String tag, String name, String database, int hops) {
        Optional<Found> direct = nearest(from, key(folder, tag, name), database);
        if (direct.isPresent()) {
            return direct.get();
        }
        Optional<Found> shortcut = nearest(from, key(folder, "SHORTCUT", name), database);
        if (shortcut.isEmpty() || hops > MAX_SHORTCUTS) {
            throw new Unconvertible("the exports hold no " + tag.toLowerCase(Locale.ROOT) + " " + name
                    + " in the folder " + folder + "; export it too, and import the files together");
        }
        Element link = shortcut.get().element();
        return find(from, link.get("FOLDERNAME"), tag, link.get("REFOBJECTNAME"), link.get("REFERENCEDDBD"), hops + 1);
    }

    /** An object in the same file comes first, as it was exported at the same time. Then the last file's. */
    private Optional<Found> nearest(Origin from, String key, String database) {
        return byName.getOrDefault(key, List.of()).stream()
                .reduce((best, next) -> rank(next, from, database) >= rank(best, from, database) ? next : best);
    }

    private static int rank(Found found, Origin from, String database) {
        return (found.element().get("DBDNAME").equalsIgnoreCase(database) ? 2 : 0)
                + (found.origin().file().equals(from.file()) ? 1 : 0);
    }

    private static String key(String folder, String tag, String name) {
        return (folder + "/" + tag + "/" + name).toLowerCase(Locale.ROOT);
    }
}
