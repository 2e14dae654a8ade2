<!-- One request object for each operation, so that a new analysis or field changes no signature. -->
<bindings xmlns="http://java.sun.com/xml/ns/jaxws">
  <enableWrapperStyle>false</enableWrapperStyle>
</bindings>
