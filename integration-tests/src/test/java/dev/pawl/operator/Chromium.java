package dev.pawl.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import dev.pawl.client.Login;
import dev.pawl.harness.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The machine's own Chromium, on the monitor. With -Dscreenshots=DIR it keeps pictures of what it saw. */
public final class Chromium implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 60_000;

    private final Playwright playwright;
    private final Browser browser;
    private final List<String> faults = new ArrayList<>();

    public Chromium() {
        Path program = Programs.need("chromium");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(program)
                        .setArgs(List.of(
                                "--disable-gpu",
                                "--disable-quic",
                                "--disable-background-networking",
                                "--disable-component-update")));
        PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLIS);
    }

    /** A window with no cookies, which has sent the login form. */
    public Page logIn(String httpAddress, Login login) {
        return logIn(open(httpAddress), login);
    }

    /** A window with no cookies, on the login form. */
    public Page open(String httpAddress) {
        Page page = browser.newPage(
                new Browser.NewPageOptions().setViewportSize(1360, 800).setLocale("en-GB"));
        page.setDefaultTimeout(PATIENCE_MILLIS);
        page.onPageError(faults::add);
        page.onConsoleMessage(message -> {
            if (message.text().contains("Content Security Policy")) {
                faults.add(message.text());
            }
        });
        page.onRequest(request -> {
            if (!request.url().startsWith("http://127.0.0.1:")) {
                faults.add("asked another host for " + request.url());
            }
        });
        page.navigate("http://" + httpAddress + "/");
        return page;
    }

    public Page logIn(Page page, Login login) {
        page.getByLabel("User").fill(login.user());
        page.getByLabel("Password").fill(login.secret());
        page.keyboard().press("Enter");
        page.locator("header, [role=alert]").waitFor();
        return page;
    }

    public static Locator button(Locator within, String name) {
        return within.getByRole(
                AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(name).setExact(true));
    }

    public static Locator region(Page page, String name) {
        return page.getByRole(
                AriaRole.REGION, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    /** Script errors, breaches of the content security policy, and requests to other hosts. */
    public List<String> faults() {
        return faults;
    }

    /** Wide in light colours, and narrow in dark ones. The narrow page must not scroll sideways. */
    void look(Page page, String name) {
        picture(page, name);
        page.setViewportSize(390, 800);
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
        picture(page, name + "-narrow");
        assertThat(page.evaluate("document.documentElement.scrollWidth"))
                .as("width of %s", name)
                .isEqualTo(390);
        page.setViewportSize(1360, 800);
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.LIGHT));
    }

    private static void picture(Page page, String name) {
        String directory = System.getProperty("screenshots");
        if (directory != null) {
            page.screenshot(new Page.ScreenshotOptions().setFullPage(true).setPath(Path.of(directory, name + ".png")));
        }
    }

    @Override
    public void close() {
        playwright.close();
    }
}
