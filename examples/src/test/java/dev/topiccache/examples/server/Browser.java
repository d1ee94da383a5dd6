package dev.topiccache.examples.server;

import dev.topiccache.testing.Programs;
import dev.topiccache.testkit.Await;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium, kept to loopback. With both programs' paths given, Selenium downloads and reports nothing. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    Browser(Path emptyFolder) {
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--user-data-dir=" + emptyFolder);
        options.setPageLoadTimeout(Await.PATIENCE);
        if (Programs.run(List.of("id", "-u")).equals("0")) {
            // Chromium does not start as root with its sandbox.
            options.addArguments("--no-sandbox");
        }
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(program("chromedriver"))
                .build();
        driver = new ChromeDriver(service, options);
    }

    private static File program(String name) {
        return Programs.find(name)
                .orElseThrow(() -> new AssertionError(name + " is not on PATH"))
                .toFile();
    }

    void open(String url) {
        driver.get(url);
    }

    /** Opens a tab beside the others, and goes on in it. */
    void openTab(String url) {
        driver.switchTo().newWindow(WindowType.TAB).get(url);
    }

    /** Goes on in a new, empty tab of the usual size, and closes all others. */
    void reset() {
        List<String> tabs = List.copyOf(driver.getWindowHandles());
        String fresh = driver.switchTo().newWindow(WindowType.TAB).getWindowHandle();
        tabs.forEach(tab -> driver.switchTo().window(tab).close());
        driver.switchTo().window(fresh);
    }

    void back() {
        driver.navigate().back();
    }

    String address() {
        return driver.getCurrentUrl();
    }

    void actAsPhone(int width) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 740, "deviceScaleFactor", 1, "mobile", true));
    }

    long pageWidth() {
        return (Long) driver.executeScript("return document.documentElement.scrollWidth");
    }

    WebElement element(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** The text of every match, read in one step so that the page cannot change in between. */
    List<String> texts(String selector) {
        Object texts = driver.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(match => match.textContent)", selector);
        return ((List<?>) texts).stream().map(String.class::cast).toList();
    }

    @Override
    public void close() {
        driver.quit();
    }
}
