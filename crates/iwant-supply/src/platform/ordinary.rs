//! The names that mean the same in every feed.

use iwant_core::Period;

use super::Names;
use crate::record::Field;

/// The commonest names. Where a table's title and price are among them, only these give its ids,
/// so that a name which is added to [`FURTHER`] never changes the ids of a table that imports.
pub(crate) const USUAL: Names = &[
    (
        Field::Id,
        "sourceid id itemid productid listingid offerid variantid sku itemnumber itemno articlenumber \
         productcode itemcode stockcode stocknumber stockno productno skuno code reference ref artikelnummer artnr \
         référence referencia código kód артикул guid",
    ),
    (
        Field::Title,
        "title name productname producttitle itemname itemtitle product item titel produktname bezeichnung \
         titre nom título titulo nombre nome naam název názov nazwa название наименование",
    ),
    (Field::CurrentPrice, "currentprice sellingprice"),
    (Field::GrossPrice, "priceinclvat priceincvat priceincltax pricewithvat grossprice prixttc"),
    (
        Field::Price,
        "price askingprice productprice itemprice pricevalue preis prix precio prezzo preço prijs pris cena цена",
    ),
    (Field::RegularPrice, "regularprice"),
    (Field::ListPrice, "retailprice listprice"),
    (Field::PriceCents, "pricecents priceincents"),
    (Field::SalePrice, "saleprice salepricevalue specialprice discountprice discountedprice"),
    (Field::Url, "url link producturl productlink itemurl permalink lien enlace ссылка"),
];

pub(crate) const FURTHER: Names = &[
    (
        Field::Id,
        "artikelnr artikelid bestellnummer bestellnr produktnummer produktid productnumber articleno articlecode \
         productsku itemsku variantsku sellersku referenceno refno réf référenceproduit codearticle codeproduit \
         codigo codice codicearticolo referência artikelcode productnummer kod kodproduktu indeks kódproduktu код \
         кодтовара кодтовару κωδικός vin",
    ),
    (
        Field::Title,
        "artikelname artikelbezeichnung produktbezeichnung produkttitel produkt artikel article articlename \
         listingtitle headline désignation designation libellé intitulé nomduproduit produit nombredelproducto \
         producto artículo titolo nomeprodotto prodotto articolo nomedoproduto produto productnaam artikelnaam \
         nazwaproduktu nazwatowaru tytuł názevproduktu namn produktnamn navn denumire megnevezés названиетовара \
         наименованиетовара товар назва назватовару найменування назвапозиції όνομα τίτλος ürünadı 商品名",
    ),
    (
        Field::Description,
        "description productdescription itemdescription longdescription desc details summary shortdescription \
         content body beschreibung artikelbeschreibung produktbeschreibung descripción descripcion descrizione \
         descrição descricao beschrijving omschrijving popis opis beskrivning описание опис περιγραφή",
    ),
    (
        Field::CurrentPrice,
        "finalprice ourprice nowprice pricenow currentpricevalue endpreis aktuellerpreis preciofinal",
    ),
    (
        Field::GrossPrice,
        "pricetaxincluded pricetaxincl priceincludingvat priceincludingtax priceinctax pricewithtax pricegross \
         priceincgst priceinclgst pricevatincluded bruttopreis preisbrutto vkbrutto verkaufspreisbrutto brutto \
         preisinklmwst preisinklust prixdeventettc prixpublicttc precioconiva precioivaincluido prezzoivato \
         prezzoivainclusa preçocomiva prijsinclbtw verkoopprijsinclbtw cenabrutto cenasdph ценасндс",
    ),
    (
        Field::Price,
        "priceamount sellprice salesprice variantprice verkaufspreis vk vkpreis kaufpreis prixdevente prixvente \
         preciodeventa precioventa pvp prezzodivendita prezzovendita preco preçodevenda precodevenda verkoopprijs \
         cenasprzedaży prodejnícena försäljningspris preț pret ár hinta fiyat ціна розничнаяцена ценапродажи τιμή 価格",
    ),
    (
        Field::RegularPrice,
        "normalprice standardprice normalpreis regulärerpreis prixnormal precionormal precioregular",
    ),
    (Field::ListPrice, "listenpreis prezzodilistino"),
    (
        Field::NetPrice,
        "netprice pricenet priceexclvat priceexvat priceexcltax priceextax pricetaxexcluded pricetaxexcl \
         priceexcludingvat priceexcludingtax pricewithoutvat pricewithouttax nettopreis preisnetto vknetto \
         verkaufspreisnetto prixht preciosiniva prijsexclbtw cenanetto cenabezdph ценабезндс",
    ),
    (
        Field::Rent(Some(Period::Month)),
        "monthlyrent monthlyprice monthlypayment monthlyfee monthly permonth pcm monatsmiete monatspreis monatsrate \
         warmmiete gesamtmiete kaltmiete miete loyer loyercc huurprijs huur czynsz nájem nájemné aluguel affitto",
    ),
    (Field::Rent(Some(Period::Week)), "weeklyrent weeklyprice weeklyrate wochenpreis"),
    (
        Field::Rent(Some(Period::Day)),
        "dailyrate dailyprice dayrate nightlyrate nightlyprice tagespreis",
    ),
    (Field::Rent(Some(Period::Hour)), "hourlyrate hourlyprice stundensatz stundenpreis"),
    (Field::Rent(Some(Period::Year)), "annualrent yearlyrent annualprice yearlyprice jahresmiete"),
    (Field::Rent(None), "rent rentprice rentalprice alquiler renta аренда"),
    (
        Field::Period,
        "priceperiod rentperiod rentalperiod rentfrequency pricefrequency billingperiod",
    ),
    (
        Field::Currency,
        "pricecurrency currency currencycode currencyid pricecurrencycode währung devise moneda moeda valuta měna \
         mena waluta валюта",
    ),
    (Field::Instalment, "installment instalment"),
    (Field::Subscription, "subscriptioncost"),
    (
        Field::SalePrice,
        "offerprice promoprice promotionprice promotionalprice reducedprice dealprice clearanceprice pricesale \
         angebotspreis aktionspreis sonderpreis prixpromo prixsoldé prixréduit preciooferta preciodeoferta \
         preciorebajado prezzoscontato prezzoinofferta preçopromocional actieprijs aanbiedingsprijs cenapromocyjna \
         akčnícena reapris kampanjpris tilbudspris akciósár акционнаяцена ценасоскидкой",
    ),
    (
        Field::CompareAt,
        "compareatprice compareprice oldprice priceold wasprice originalprice previousprice formerprice \
         strikethroughprice streichpreis alterpreis prixbarré ancienprix precioanterior oudeprijs staracena \
         původnícena стараяцена стараціна",
    ),
    (Field::OnSale, "onsale isonsale saleactive"),
    (Field::SaleDates, "salepriceeffectivedate"),
    (
        Field::SaleFrom,
        "salefrom salestart salestarts salestartdate salepricestartdate dateonsalefrom specialfromdate \
         specialpricefromdate promostart promostartdate discountfrom discountstart aktionvon",
    ),
    (
        Field::SaleUntil,
        "saleuntil saleto saleend saleends saleenddate salepriceenddate dateonsaleto specialtodate \
         specialpricetodate promoend promoenddate discountto discountend aktionbis",
    ),
    (
        Field::StatedDiscount,
        "discount discountpercent discountpercentage discountamount discountrate rabatt remise descuento sconto \
         desconto korting rabat sleva скидка знижка",
    ),
    (
        Field::Status,
        "status published active visibility isforsale iseligiblesearch enablesearch visible isvisible isactive \
         ispublished enabled isenabled online listed forsale productstatus listingstatus itemstatus poststatus \
         catalogvisibility purchasable ispurchasable aktiv sichtbar veröffentlicht statut actif publié activo publicado attivo pubblicato ativo \
         actief zichtbaar gepubliceerd aktywny aktivní статус активен активность",
    ),
    (
        Field::Hidden,
        "hidden ishidden hide disabled isdisabled inactive archived isarchived deleted isdeleted draft isdraft pause \
         paused withdrawn notforsale deletedat archivedat soldat solddate datesold versteckt inaktiv oculto",
    ),
    (
        Field::Sold,
        "sold issold reserved isreserved rented verkauft reserviert vendu réservé vendido reservado venduto verkocht \
         sprzedane prodáno продано",
    ),
    (
        Field::Expires,
        "expiresat expirationdate expires listingexpires availableuntil validuntil offerends gültigbis",
    ),
    (
        Field::Stock,
        "availability instock stockstatus available isavailable isinstock availableforsale availabilitystatus \
         inventorystatus verfügbarkeit verfügbar lieferbar lieferstatus auflager disponibilité disponible enstock \
         disponibilidad disponibilità disponibile disponibilidade disponível emestoque beschikbaarheid leverbaar \
         opvoorraad dostępność dostępny dostupnost dostupnosť skladem lagerstatus наличие вналичии наявність \
         διαθεσιμότητα",
    ),
    (
        Field::SoldOut,
        "soldout issoldout outofstock isoutofstock discontinued unavailable ausverkauft épuisé agotado",
    ),
    (Field::StockHint, "deliverytime leadtime lieferzeit"),
    (
        Field::Quantity,
        "quantity qty stock stockquantity inventory inventoryquantity quantitytosellonfacebook bestand stockqty \
         stocklevel stockcount currentstock availablequantity quantityavailable qtyavailable availablestock \
         quantityinstock qtyinstock unitsinstock countinstock onhand stockonhand qtyonhand quantityonhand \
         inventorycount inventorylevel lagerbestand menge anzahl stückzahl quantité qté cantidad existencias inventario \
         quantità giacenza estoque quantidade voorraad aantal ilość stanmagazynowy množství количество остаток \
         кількість ποσότητα qoh soh lagersaldo készlet stok stoc 在庫 在庫数",
    ),
    (Field::Tracker, "managestock trackinventory trackstock"),
    (Field::Oversells, "backorders allowbackorders backordersallowed"),
    (Field::DirectUrl, "directurl"),
    (
        Field::Image,
        "imagelink imageurl image images imagesrc imageurls imagesurl imagessrc imagesimage picture photo photos \
         photourl bild imagen additionalimagelink additionalimagelinks additionalimageurls bildurl immagine imagem \
         afbeelding zdjęcie foto фото",
    ),
    (Field::Brand, "brand brandname make vendor marke marque marca merk značka marka бренд"),
    (
        Field::Manufacturer,
        "manufacturer manufacturername hersteller fabricant výrobce producent производитель",
    ),
    (Field::Gtin, "gtin gtin13 gtin12 gtin14 gtin8 ean ean13 upc barcode isbn barcodes"),
    (Field::Mpn, "mpn manufacturerpartnumber partnumber partno modelnumber"),
    (
        Field::ProductType,
        "producttype producttypes productcategory category categories categoryname type googleproductcategory \
         fbproductcategory kategorie catégorie categoría categoria категория categorie kategoria propertytype",
    ),
    (Field::Vertical, "vertical"),
    (
        Field::Condition,
        "condition itemcondition zustand état stav stan condizione condición conditie состояние",
    ),
    (Field::Mode, "mode"),
    (
        Field::Shipping,
        "shipping shippingcost shippingprice shippingrate shippingfee deliverycost deliveryprice postage versandkosten",
    ),
    (Field::ShippingCents, "shippingcents"),
    (Field::FreeShipping, "freeshipping"),
    (Field::TaxCents, "taxcents"),
    (Field::Ships, "ships"),
    (Field::Pickup, "pickup localpickup"),
    (Field::Unopened, "unopened sealed"),
    (Field::Warranty, "manufacturerwarranty"),
    (Field::AvailableInDays, "availableindays"),
    (Field::ReturnDays, "returnwindowdays returndeadlineindays returnwindow"),
    (Field::Origin, "countryoforigin countryoforiginname"),
    (
        Field::Place,
        "location locationtext city town cityname locality locationcity addresscity suburb village ort stadt standort \
         ville ciudad localidad città comune cidade plaats woonplaats stad miasto miejscowość město obec город місто",
    ),
    (
        Field::Region,
        "state province county region locationstate addressstate bundesland provincia estado stato",
    ),
    (Field::Latitude, "lat latitude locationlat"),
    (Field::Longitude, "lng lon longitude locationlng"),
    (Field::Seller, "sellerid seller"),
    (Field::SellerTrust, "sellertrust"),
    (Field::Facts, "attributes specs productdetail param"),
    (Field::Group, "itemgroupid groupid variantgroupid productgroupid"),
    (Field::Parent, "parentsku parentid parentproductid parent"),
    (Field::Variants, "variants"),
    (Field::OptionName, "optionname"),
    (Field::OptionValue, "optionvalue"),
];

/// The plain name of a property, and its other names.
pub(crate) const PROPERTIES: &[(&str, &str)] = &[
    (
        "color",
        "color colour colors colours primarycolor farbe couleur couleurprincipale colore cor kleur kolor barva farba \
         färg farve цвет колір χρώμα",
    ),
    (
        "size",
        "size sizes fashionsize größe grösse groesse taille talla taglia tamanho maat rozmiar velikost veľkosť storlek \
         størrelse размер розмір μέγεθος",
    ),
    (
        "material",
        "material materials fashionmaterial matière matériau materiale materiaal materiał materiál материал",
    ),
    ("pattern", "pattern fashionpattern"),
    ("gender", "gender fashionsuitablefor googleshoppinggender"),
    ("age_group", "agegroup googleshoppingagegroup"),
    ("tags", "tags keywords"),
    ("model", "model modell modèle modelo modello модель"),
    ("year", "year baujahr année año"),
    ("weight", "weight productweight gewicht poids"),
    ("variant", "variant variation variantname varianttitle option variante"),
    (
        "bedrooms",
        "bedrooms beds bedroom schlafzimmer chambres dormitorios quartos slaapkamers sypialnie",
    ),
    (
        "bathrooms",
        "bathrooms baths bathroom badezimmer sallesdebain baños bagni banheiros badkamers",
    ),
    ("rooms", "rooms zimmer pièces habitaciones locali kamers pokoje комнат"),
];
