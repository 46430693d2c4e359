"""Speed and accuracy of skdnn beside its peers. README.md gives the commands and the method."""
